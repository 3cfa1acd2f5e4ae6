#include "server/database/inspect/view_facts.h"

#include <fmt/core.h>

#include <map>

#include "server/database/inspect/dependencies.h"
#include "server/database/inspect/plain_relations.h"
#include "server/database/inspect/row_security.h"
#include "server/database/inspect/sql_parts.h"

namespace database {
namespace {

constexpr const char* select_relations = R"(
SELECT wanted.subject, 'pg_class'::regclass AS class, 'read' AS way, c.*
FROM unnest($1::name[], $2::name[], $3::text[]) wanted(schema, name, subject), LATERAL (
  SELECT oid AS id, relkind, reloptions, reltuples FROM pg_class
  WHERE relname = wanted.name AND relnamespace = to_regnamespace(quote_ident(wanted.schema))
    AND relkind IN ('r', 'p', 'f', 'v', 'm') OFFSET 0) c)";

// The row of position 0 is the relation's own. Each is looked up by its key, however large the system catalogs are.
constexpr const char* select_columns = R"(
SELECT c.subject, c.id, a.position, c.relkind = 'v' AS is_plain_view,
       a.position = 0 AND {} AS is_barrier,
       a.name, a.type_id, format_type(a.type_id, a.modifier) AS type, a.is_not_null,
       has_column_privilege(c.id, a.position, 'SELECT') IS TRUE AS is_readable,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.id AND indkey[0] = a.position AND indisvalid AND indpred IS NULL
               OFFSET 0) AS is_indexed,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.id AND indisprimary AND a.position = ANY (indkey[0:indnkeyatts - 1])
               OFFSET 0) AS is_in_primary_key,
       a.collation_id NOT IN (0, 100) IS TRUE AS has_own_collation
FROM ({}) c, LATERAL (
  SELECT attnum, attname, atttypid, atttypmod, attnotnull, attcollation FROM pg_attribute
  WHERE attrelid = c.id AND attnum > 0 AND NOT attisdropped
  UNION ALL SELECT 0::smallint, NULL, NULL, NULL, NULL, NULL OFFSET 0)
  a(position, name, type_id, modifier, is_not_null, collation_id)
ORDER BY a.position)";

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
enum ViewAnswer : std::size_t {
  of_columns,
  of_not_plain,
  of_types,
  of_comments,
  of_sizes,
  of_dependencies,
  of_gaps,
  of_schema
};

std::vector<FactQuery> queries_about_views(const std::vector<policy::Name>& names, const TenantNames& tenant) {
  const Parameters wanted = subject_arrays(names);
  // While its columns have the same built-in types, a view cannot come by any other.
  return {{fmt::format(select_columns, has_option("security_barrier"), select_relations), wanted},
          {select_not_plain_of(select_relations), wanted, Proving::never, Extent::brief},
          {select_types_behind(fmt::format(select_column_types, select_relations)), wanted, Proving::if_it_had_rows,
           Extent::full},
          {fmt::format(select_comments, select_relations), wanted, Proving::never, Extent::full},
          {fmt::format(select_sizes, select_relations), wanted, Proving::never, Extent::full},
          {select_dependencies_of(select_relations), wanted, Proving::always, Extent::full},
          {select_row_security_gaps_of(select_relations), wanted, Proving::always, Extent::full},
          query_about_schema_behind(select_relations, wanted, tenant)};
}

policy::ColumnFacts column_in(const Row& row, const Type& type, std::string comment) {
  return {.name = row.text("name"),
          .type = row.text("type"),
          .base_type = type.base_name,
          .comment = std::move(comment),
          .readable = row.flag("is_readable"),
          .is_fixed_width = type.is_fixed_width,
          .shape = type.shape,
          .enum_values = type.enum_values,
          .own_types = type.own_types,
          .extensions = type.extensions,
          .is_not_null = row.flag("is_not_null"),
          .is_indexed = row.flag("is_indexed"),
          .is_in_primary_key = row.flag("is_in_primary_key"),
          .has_own_collation = row.flag("has_own_collation"),
          .number = static_cast<int>(row.number("position"))};
}

// Each query sees the schema of its own moment. Should they disagree, the proof that follows fails.
void add_lineage(const policy::StoredSchema& schema, policy::ViewFacts& view) {
  view.exists &= schema.relations.contains(view.id);
  if (!view.exists) return;
  view.lineage = std::make_shared<const policy::Lineage>(policy::trace_lineage(schema, view.id));
  for (policy::ColumnFacts& column : view.columns) {
    const policy::ColumnLineage* traced = view.lineage->column(column.name);
    column.readable &= traced != nullptr;
    if (traced != nullptr) column.storage = traced->storage;
  }
}

void read_view(const TenantNames& tenant, const Answers& answers, Reading& reading) {
  const bool is_plain = answers[of_not_plain].empty() && !has_functions_or_own_types(answers[of_schema]);
  if (reading.extent == Extent::brief && !is_plain) return;  // It takes a full reading.
  reading.types = types_from(answers[of_types]);
  std::map<std::int64_t, std::string> comments;
  for (const Row& row : answers[of_comments]) comments[row.number("position")] = row.text("comment");
  policy::ViewFacts view;
  view.columns.reserve(answers[of_columns].size());
  for (const Row& row : answers[of_columns]) {
    if (row.number("position") == 0) {
      view.exists = true;
      view.id = row.number("id");
      view.is_plain_view = row.flag("is_plain_view");
      view.is_security_barrier = row.flag("is_barrier");
      view.comment = comments[0];
    } else {
      const auto type = static_cast<TypeId>(row.number("type_id"));
      if (reading.extent == Extent::brief && !builtin_type(type)) return;  // So does this.
      view.columns.push_back(column_in(row, type_of(type, reading.types), comments[row.number("position")]));
    }
  }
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
  add_lineage(schema_in(answers[of_schema], tenant), view);
  // A plain table has nothing to change but its columns.
  if (!tenant.columns.empty() ||
      (view.lineage && (view.lineage->relations.size() > 1 || view.lineage->has_row_security))) {
    reading.stamps = stamps_in(answers[of_schema]);
  }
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

Topic topic_of_views(const TenantNames& tenant) {
  return {[=](const std::vector<policy::Name>& names) { return queries_about_views(names, tenant); },
          [=](const Answers& answers, Reading& reading) { read_view(tenant, answers, reading); }};
}

Topic topic_of_type_users() {
  constexpr std::size_t capacity = 1000;
  const auto ask = [](const std::vector<policy::Name>& names) {
    return std::vector<FactQuery>{{select_users_of_types, subject_arrays(names)}};
  };
  return {ask, read_type_users, capacity};
}

}  // namespace database
