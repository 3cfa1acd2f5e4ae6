#include "server/database/inspect/fact_cache.h"

#include <set>

#include "base/text.h"
#include "policy/validate/disguised_calls.h"
#include "policy/validate/lookup_plan.h"
#include "server/database/inspect/dependencies.h"
#include "server/database/inspect/outside_facts.h"
#include "server/database/inspect/row_security.h"

namespace database {
namespace {

constexpr const char* select_columns = R"(
SELECT wanted.n - 1 AS view_index, c.oid AS view_id, c.relkind = 'v' AS is_plain_view,
       coalesce(c.is_barrier, false) AS is_barrier, c.comment AS view_comment,
       a.attname AS name, a.atttypid AS type_id, format_type(a.atttypid, a.atttypmod) AS type,
       (SELECT description FROM pg_description
        WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = a.attnum) AS comment,
       has_column_privilege(c.oid, a.attnum, 'SELECT') IS TRUE AS is_readable,
       a.attnotnull AS is_not_null, c.estimated_rows,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indkey[0] = a.attnum AND indisvalid AND indpred IS NULL)
         AS is_indexed
FROM unnest($1::name[], $2::name[]) WITH ORDINALITY wanted(schema, name, n)
CROSS JOIN LATERAL (
  SELECT c.oid, c.relkind, CASE WHEN c.reltuples >= 0 THEN c.reltuples::bigint END AS estimated_rows,
         (SELECT option_value::boolean FROM pg_options_to_table(c.reloptions)
          WHERE option_name = 'security_barrier') AS is_barrier,
         (SELECT description FROM pg_description
          WHERE objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0) AS comment
  FROM pg_class c
  WHERE c.relname = wanted.name AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = wanted.schema)
    AND c.relkind IN ('r', 'p', 'f', 'v', 'm') OFFSET 0) c
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY wanted.n, a.attnum)";

constexpr const char* select_builtin_callables = R"(
SELECT proname AS name FROM pg_proc
WHERE pronamespace = 'pg_catalog'::regnamespace AND pronargs >= 1 AND pronargs - pronargdefaults <= 1
UNION ALL
SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typrelid = 0)";

// The relations with a readable column of each type, or of an array of it.
constexpr const char* select_users_of_types = R"(
SELECT DISTINCT t.oid AS type_id, n.nspname AS schema, c.relname AS name
FROM unnest($1::name[], $2::name[]) wanted(schema, name)
JOIN pg_type t ON t.typname = wanted.name
 AND (wanted.schema = '' OR t.typnamespace = (SELECT oid FROM pg_namespace WHERE nspname = wanted.schema))
JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray)
 AND d.classid = 'pg_class'::regclass AND d.objsubid > 0
JOIN pg_class c ON c.oid = d.objid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE has_column_privilege(d.objid, d.objsubid::smallint, 'SELECT')
ORDER BY 1, 2, 3)";

bool has_column_of_type(const policy::DatabaseFacts& known, const policy::Name& type) {
  return std::ranges::any_of(known.views, [&](const auto& view) {
    return std::ranges::any_of(view.second->columns,
                               [&](const auto& column) { return own_type_named(type, column) != nullptr; });
  });
}

}  // namespace

Parameters name_arrays(const std::vector<policy::Name>& names) {
  std::vector<std::string> schemas;
  std::vector<std::string> bare_names;
  for (const policy::Name& name : names) {
    schemas.push_back(name.schema);
    bare_names.push_back(name.name);
  }
  return {array_of(schemas), array_of(bare_names)};
}

policy::DatabaseFacts FactCache::facts_for(Transaction& transaction, const std::vector<const policy::View*>& views) {
  policy::DatabaseFacts known{.encoding = std::string(transaction.connection().encoding())};
  std::vector<const policy::View*> stale;
  for (const policy::View* view : views) {
    if (!(known.views[view] = views_.find(view))) stale.push_back(view);
  }
  if (!stale.empty()) read_views(transaction, stale, known);
  if (policy::needs_outside_facts(catalog_, known)) known.outside = outside_facts(transaction);
  return known;
}

policy::DatabaseFacts FactCache::facts_for(Transaction& transaction, const policy::Statement& statement) {
  policy::DatabaseFacts known = facts_for(transaction, statement.views());
  add_views_with_types_of(statement, transaction, known);
  known.builtin_callables = builtin_callables(transaction, statement);
  if (policy::calls_pathless_function(statement, known)) known.role_path = role_path(transaction);
  return known;
}

// As for enum_range(NULL::mood), which reads no view. One view for each type is enough.
void FactCache::add_views_with_types_of(const policy::Statement& statement, Transaction& transaction,
                                        policy::DatabaseFacts& known) {
  constexpr std::size_t most_types = 100;
  std::vector<policy::Name> wanted;
  for (const policy::Use& type : statement.types) {
    if (wanted.size() == most_types) break;
    if (!allowed_type(type.name, catalog_) && !has_column_of_type(known, type.name)) base::add_once(wanted, type.name);
  }
  if (wanted.empty()) return;
  std::vector<const policy::View*> views = statement.views();
  std::set<std::int64_t> served;
  for (const Row& row : transaction.query(select_users_of_types, name_arrays(wanted))) {
    const std::vector<const policy::View*> listed = catalog_.views.named({row.text("schema"), row.text("name")});
    if (!listed.empty() && served.insert(row.number("type_id")).second) base::add_once(views, listed.front());
  }
  known = facts_for(transaction, views);
}

std::shared_ptr<const policy::OutsideFacts> FactCache::outside_facts(Transaction& transaction) {
  if (auto known = outside_.find({})) return known;
  const Moment now = base::Clock::now();
  return outside_.keep({}, read_outside_facts(transaction, catalog_.allow, types_), now);
}

std::shared_ptr<const std::unordered_set<std::string>> FactCache::builtin_callables(
    Transaction& transaction, const policy::Statement& statement) {
  const int version = transaction.connection().server_version();
  auto known = builtin_callables_.find(version);
  if (known || !policy::has_dotted_names(*statement.select)) return known;
  std::unordered_set<std::string> names;
  for (const Row& row : transaction.query(select_builtin_callables)) names.insert(row.text("name"));
  return builtin_callables_.keep(version, std::move(names), Moment::max());
}

std::shared_ptr<const std::vector<std::string>> FactCache::role_path(Transaction& transaction) {
  if (auto known = role_path_.find({})) return known;
  const Moment now = base::Clock::now();
  return role_path_.keep({}, read_role_path(transaction), now);
}

void FactCache::read_views(Transaction& transaction, const std::vector<const policy::View*>& views,
                           policy::DatabaseFacts& known) {
  const Moment now = base::Clock::now();
  std::vector<policy::Name> names;
  names.reserve(views.size());
  for (const policy::View* view : views) names.push_back(view->id);
  const std::vector<Row> rows = transaction.query(select_columns, name_arrays(names));

  std::vector<TypeId> type_ids;
  for (const Row& row : rows) {
    if (!row.is_null("name")) type_ids.push_back(static_cast<TypeId>(row.number("type_id")));
  }
  const TypesById types = types_.describe(transaction, type_ids, now);

  std::vector<policy::ViewFacts> facts(views.size());
  std::vector<std::string> ids;
  std::vector<DatabaseObject> objects;
  std::unordered_map<std::string, policy::ViewFacts*> by_id;
  for (const Row& row : rows) {
    policy::ViewFacts& view = facts[static_cast<std::size_t>(row.number("view_index"))];
    if (!view.exists) {
      view = {.exists = true,
              .is_plain_view = row.flag("is_plain_view"),
              .is_security_barrier = row.flag("is_barrier"),
              .comment = row.text("view_comment")};
      if (!row.is_null("estimated_rows")) view.estimated_rows = row.number("estimated_rows");
      by_id[ids.emplace_back(row.id("view_id"))] = &view;
      objects.push_back({"pg_class", ids.back()});
    }
    if (row.is_null("name")) continue;
    const Type& type = *types.at(static_cast<TypeId>(row.number("type_id")));
    view.columns.push_back({.name = row.text("name"),
                            .type = row.text("type"),
                            .base_type = type.base_name,
                            .comment = row.text("comment"),
                            .readable = row.flag("is_readable"),
                            .is_fixed_width = type.is_fixed_width,
                            .shape = type.shape,
                            .enum_values = type.enum_values,
                            .own_types = type.own_types,
                            .extensions = type.extensions,
                            .is_not_null = row.flag("is_not_null"),
                            .is_indexed = row.flag("is_indexed")});
  }
  std::vector<Dependencies> behind = read_dependencies(transaction, objects);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    by_id.at(ids[i])->has_closed_table = behind[i].has_closed_table;
    by_id.at(ids[i])->pathless_functions = std::move(behind[i].pathless_functions);
  }
  if (catalog_.tenant) {
    for (const RowSecurityGap& gap : find_row_security_gaps(transaction, ids)) {
      by_id.at(gap.relation_id)->skips_row_security = true;
    }
  }
  for (std::size_t i = 0; i < views.size(); ++i)
    known.views[views[i]] = views_.keep(views[i], std::move(facts[i]), now);
}

bool FactCache::role_bypasses_row_security(Transaction& transaction) {
  if (const auto known = role_bypasses_.find({})) return *known;
  const Moment now = base::Clock::now();
  const auto rows =
      transaction.query("SELECT rolsuper OR rolbypassrls AS bypasses FROM pg_roles WHERE rolname = current_user");
  return *role_bypasses_.keep({}, rows.at(0).flag("bypasses"), now);
}

}  // namespace database
