#include "server/database/inspect/view_facts.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "server/database/inspect/dependencies.h"
#include "server/database/inspect/row_security.h"

namespace database {
namespace {

constexpr const char* select_relations = R"(
SELECT wanted.subject, 'pg_class'::regclass AS class, 'read' AS way, c.*
FROM unnest($1::name[], $2::name[], $3::text[]) wanted(schema, name, subject), LATERAL (
  SELECT oid AS id, reltuples FROM pg_class
  WHERE relname = wanted.name AND relnamespace = to_regnamespace(quote_ident(wanted.schema))
    AND relkind IN ('r', 'p', 'f', 'v', 'm') OFFSET 0) c)";

constexpr const char* select_comments = R"(
SELECT c.subject, d.* FROM ({}) c, LATERAL (
  SELECT objsubid AS position, description AS comment FROM pg_description
  WHERE objoid = c.id AND classoid = c.class OFFSET 0) d)";

constexpr const char* select_column_types = R"(
SELECT c.subject, unnest(ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = c.id AND attnum > 0)) AS id FROM ({}) c)";

// An estimate counts the rows that a policy hides.
constexpr const char* select_sizes = R"(
SELECT subject, reltuples::bigint AS estimate FROM ({}) c WHERE reltuples >= 0 AND NOT row_security_active(c.id))";

constexpr const char* select_users_of_types = R"(
SELECT DISTINCT wanted.subject, t.oid AS type_id, n.nspname AS schema, c.relname AS name
FROM unnest($1::name[], $2::name[], $3::text[]) wanted(schema, name, subject)
JOIN pg_type t ON t.typname = wanted.name
 AND (wanted.schema = '' OR t.typnamespace = (SELECT oid FROM pg_namespace WHERE nspname = wanted.schema))
JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray)
 AND d.classid = 'pg_class'::regclass AND d.objsubid > 0
JOIN pg_class c ON c.oid = d.objid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE has_column_privilege(d.objid, d.objsubid::smallint, 'SELECT')
ORDER BY 2, 3, 4)";

// Where each query's answer stands.
enum ViewAnswer : std::size_t { of_types, of_comments, of_sizes, of_dependencies, of_gaps, of_schema };

std::vector<FactQuery> queries_about_views(const std::vector<policy::Name>& names, const TenantNames& tenant) {
  const Parameters wanted = subject_arrays(names);
  constexpr bool only_in_full = true;
  // While its columns have the same built-in types, a view cannot come by any other.
  return {{select_types_behind(fmt::format(select_column_types, select_relations)), wanted, Proving::if_it_had_rows,
           only_in_full},
          {fmt::format(select_comments, select_relations), wanted, Proving::never, only_in_full},
          {fmt::format(select_sizes, select_relations), wanted, Proving::never, only_in_full},
          {select_dependencies_of(select_relations), wanted, Proving::always, only_in_full},
          {select_row_security_gaps_of(select_relations), wanted, Proving::always, only_in_full},
          query_about_schema_behind(select_relations, wanted, tenant)};
}

policy::ColumnFacts facts_of(const policy::ColumnLineage& traced, const policy::StoredRelation& relation,
                             const TypesById& types) {
  const policy::StoredColumn& stored = relation.columns.at(static_cast<std::size_t>(traced.number) - 1);
  policy::ColumnFacts column{.name = stored.name,
                             .declared_type = stored.declared_type,
                             .type = type_of(static_cast<TypeId>(stored.type), types),
                             .readable = stored.is_readable,
                             .is_not_null = stored.is_not_null,
                             .has_own_collation = stored.has_own_collation,
                             .storage = traced.storage,
                             .number = traced.number};
  for (const policy::StoredIndex& index : relation.indexes) {
    column.is_indexed |= !index.is_partial && index.keys.at(0) == column.name;
    column.is_in_primary_key |= index.is_primary && base::contains(index.keys, column.name);
  }
  return column;
}

policy::ViewFacts facts_of(const policy::Name& name, const policy::StoredSchema& schema, const Answers& answers,
                           const TypesById& types) {
  const auto found = std::ranges::find(schema.relations, name, [](const auto& entry) { return entry.second.name; });
  if (found == schema.relations.end()) return {};
  const auto& [id, relation] = *found;
  std::map<std::int64_t, std::string> comments;
  for (const Row& row : answers[of_comments]) comments[row.number("position")] = row.text("comment");
  policy::ViewFacts view{.exists = true,
                         .id = id,
                         .is_plain_view = relation.kind == 'v',
                         .is_security_barrier = relation.is_barrier,
                         .comment = comments[0],
                         .lineage = std::make_shared<const policy::Lineage>(policy::trace_lineage(schema, id))};
  view.columns.reserve(view.lineage->columns.size());
  for (const policy::ColumnLineage& traced : view.lineage->columns) {
    policy::ColumnFacts& column = view.columns.emplace_back(facts_of(traced, relation, types));
    column.comment = comments[traced.number];
    column.relation = id;
  }
  return view;
}

void read_view(const TenantNames& tenant, const Answers& answers, Reading& reading) {
  if (reading.extent == Extent::brief && !is_plain(answers[of_schema])) return;  // It takes a full reading.
  reading.types = types_from(answers[of_types]);
  const policy::StoredSchema schema = schema_in(answers[of_schema], tenant);
  policy::ViewFacts view = facts_of(reading.subject, schema, answers, reading.types);
  for (const Row& row : answers[of_sizes]) view.estimated_rows = row.number("estimate");
  for (const Row& row : answers[of_dependencies]) {
    if (row.is_null("function")) {
      view.has_closed_table = true;
    } else {
      view.pathless_functions.push_back(row.text("function"));
    }
  }
  view.skips_row_security = !answers[of_gaps].empty();
  view.skips_it_by_a_view =
      std::ranges::any_of(answers[of_gaps], [](const Row& gap) { return gap.text("cause") != "own_rights"; });
  reading.stamps = stamps_in(answers[of_schema]);
  reading.facts = std::make_shared<const policy::ViewFacts>(std::move(view));
}

void read_type_users(const Answers& answers, Reading& reading) {
  std::vector<TypeUser> users;
  for (const Row& row : answers[0]) {
    users.push_back({static_cast<TypeId>(row.number("type_id")), {row.text("schema"), row.text("name")}});
  }
  reading.facts = std::make_shared<const std::vector<TypeUser>>(std::move(users));
}

}  // namespace

Section section_of_views(const TenantNames& tenant) {
  return {[=](const std::vector<policy::Name>& names) { return queries_about_views(names, tenant); },
          [=](const Answers& answers, Reading& reading) { read_view(tenant, answers, reading); }};
}

Section section_of_type_users() {
  constexpr std::size_t capacity = 1000;
  const auto ask = [](const std::vector<policy::Name>& names) {
    return std::vector<FactQuery>{{select_users_of_types, subject_arrays(names)}};
  };
  return {ask, read_type_users, capacity};
}

}  // namespace database
