#include "server/database/inspect/tenant_facts.h"

#include <fmt/format.h>

#include "base/text.h"
#include "policy/lineage/node_tree.h"
#include "policy/lineage/telling_names.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/tenancy.h"

namespace database {
namespace {

// The policies and views that may compare a column with the tenant, the views that give some value the name of a
// tenant's column, and the functions that a default or a `where` may call. Thousands of tables may have the same
// policy, and thousands of schemas the same view, so one of each is enough.
constexpr const char* select_possible_readers = R"(
SELECT 0 AS subject, * FROM (
  SELECT DISTINCT ON (used) polrelid AS id, 'read' AS way FROM pg_policy p, LATERAL (SELECT ARRAY(
    SELECT coalesce((SELECT attname::text FROM pg_attribute WHERE attrelid = refobjid AND attnum = refobjsubid),
                    CASE refclassid WHEN 'pg_proc'::regclass THEN refobjid::text END)
    FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid ORDER BY 1) || (strpos(concat(polqual, polwithcheck), $4) > 0)::text) u(used)
  UNION
  SELECT DISTINCT ON (c.relname, used) c.oid, 'read' FROM (
    WITH RECURSIVE asking(rule, view) AS (
      SELECT oid, ev_class FROM pg_rewrite w WHERE ev_class >= 16384 AND (ev_action::text ~ $1 OR EXISTS (
        SELECT FROM pg_depend JOIN pg_proc f ON f.oid = refobjid AND f.probin IS NULL
        WHERE classid = w.tableoid AND objid = w.oid AND refclassid = f.tableoid OFFSET 0))
      UNION
      SELECT w.oid, w.ev_class FROM asking JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = view
      JOIN pg_rewrite w ON w.tableoid = classid AND w.oid = objid)
    TABLE asking) asking JOIN pg_class c ON c.oid = view AND c.relkind IN ('v', 'm'), LATERAL (SELECT ARRAY(
      SELECT attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
      WHERE classid = 'pg_rewrite'::regclass AND objid = rule ORDER BY 1)) u(used)
  UNION
  SELECT ev_class, 'read' FROM pg_rewrite w JOIN pg_attribute a ON a.attrelid = ev_class AND a.attname = ANY ($3::name[])
  WHERE ev_class >= 16384 AND ev_type = '1' AND NOT EXISTS (
    SELECT FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
    WHERE classid = w.tableoid AND objid = w.oid AND refobjid <> ev_class AND attname = a.attname OFFSET 0)
  UNION
  SELECT refobjid, 'function' FROM pg_depend
  WHERE classid IN ('pg_attrdef'::regclass, 'pg_type'::regclass) AND refclassid = 'pg_proc'::regclass AND refobjid >= 16384
  UNION
  SELECT oid, 'function' FROM pg_proc WHERE proname = ANY ($2::name[]) AND oid >= 16384) readers)";

// By `id`, a table adds to the row of another, as profiles does to users.
constexpr const char* select_referenced_tables = R"(
SELECT DISTINCT a.attname AS by_column, (parse_ident(c.relnamespace::regnamespace::text))[1] AS schema, c.relname AS name,
       CASE a.attname WHEN 'id' THEN k.conrelid::regclass::text END AS extension,
       a.attname = 'id' AND (a.attrelid, a.attnum) IN (
         SELECT refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_policy'::regclass) AS is_id_in_policy
FROM pg_constraint k JOIN pg_attribute a ON a.attrelid = k.conrelid AND ARRAY[a.attnum] = k.conkey
JOIN pg_class c ON c.oid = k.confrelid
WHERE k.contype = 'f' AND (a.attname = ANY ($1::name[] || 'id'::name) OR a.attname IN (
  SELECT attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
  WHERE classid = 'pg_policy'::regclass)))";

// The defaults of columns, or of their domains, that read a setting or call a function, as auth.uid() is.
constexpr const char* select_defaults = R"(
SELECT DISTINCT attname AS name, adbin::text AS value
FROM (SELECT attname, d.tableoid, d.oid, adbin FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
      UNION ALL SELECT attname, t.tableoid, t.oid, typdefaultbin FROM pg_type t JOIN pg_attribute ON atttypid = t.oid
      WHERE typdefaultbin IS NOT NULL) d
WHERE adbin::text ~ $1 OR EXISTS (
  SELECT FROM pg_depend WHERE classid = d.tableoid AND objid = d.oid AND refclassid = 'pg_proc'::regclass OFFSET 0))";

// Where no foreign keys are declared, only these names say what a table points at.
constexpr const char* select_outlines = R"(
SELECT name, to_json(columns) AS columns FROM (
  SELECT DISTINCT relname AS name, ARRAY(
    SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
      AND (attname ~* $2 OR attname = ANY ($1::name[]))) AS columns
  FROM pg_class c WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f') AND NOT relispartition AND relpersistence <> 't') every)";

// Proving the others would read every policy and view again. This changes whenever one of those does.
constexpr const char* select_versions = R"(
SELECT (SELECT sum(xmin::text::bigint) FROM pg_policy) AS policies, (SELECT sum(xmin::text::bigint) FROM pg_rewrite) AS views,
       (SELECT sum(xmin::text::bigint) FROM pg_proc WHERE oid >= 16384) AS functions,
       (SELECT sum(xmin::text::bigint) FROM pg_attrdef) AS defaults,
       (SELECT sum(xmin::text::bigint) FROM pg_type WHERE typdefaultbin IS NOT NULL) AS domains,
       (SELECT sum(hashtext(relname) # relnatts) FROM pg_class WHERE relkind IN ('r', 'p', 'f') AND NOT relispartition AND relpersistence <> 't') AS tables)";

enum TenantAnswer : std::size_t { of_versions, of_readers, of_referenced_tables, of_defaults, of_outlines };

std::vector<FactQuery> queries_about_tenants(const policy::Catalog& catalog, const TenantNames& tenant) {
  std::vector<std::string> allowed;
  allowed.reserve(catalog.allow.functions.size());
  for (const policy::Name& function : catalog.allow.functions) allowed.push_back(function.name);
  const std::string columns = array_of({tenant.columns.begin(), tenant.columns.end()});
  const std::string reads_setting = fmt::format(":funcid ({}) ", fmt::join(policy::current_setting_ids, "|"));
  FactQuery readers = query_about_schema_behind(
      select_possible_readers, {reads_setting, array_of(allowed), columns, policy::as_stored_bytes(tenant.setting)},
      {.in_writes_too = true});
  readers.proving = Proving::never;
  return {{select_versions},
          std::move(readers),
          {select_referenced_tables, {columns}, Proving::never},
          {select_defaults, {reads_setting}, Proving::never},
          {select_outlines, {columns, policy::pattern_of_telling_columns()}, Proving::never}};
}

void read_tenants(const policy::Catalog& catalog, const TenantNames& tenant, const Answers& answers, Reading& reading) {
  policy::StoredSchema schema = schema_in(answers[of_readers], {tenant.setting});
  for (const Row& row : answers[of_defaults]) schema.defaults.emplace(row.text("name"), row.text("value"));
  const policy::TenantReaders readers =
      policy::tenant_readers_in(schema, policy::tenant_facts_of(catalog, {}).columns.direct);
  policy::TenantFacts facts = policy::tenant_facts_of(catalog, readers);
  facts.are_any |= !answers[of_versions].front().is_null("policies");
  const auto is_a_tenants_extension = [&](const Row& row) {
    if (row.is_null("extension")) return false;
    const std::optional<policy::Name> table = policy::parse_name(row.text("extension"));
    const policy::View* entry = table ? catalog.views.entry_for(*table) : nullptr;
    return (row.flag("is_id_in_policy") && readers.columns.contains("id")) ||
           (entry != nullptr && facts.filter.columns_compared_by(policy::where_of(*entry)).contains("id"));
  };
  for (const Row& row : answers[of_referenced_tables]) {
    if (facts.columns.all.contains(row.text("by_column")) || is_a_tenants_extension(row))
      facts.tables.insert({row.text("schema"), row.text("name")});
  }
  std::vector<policy::TableOutline> outlines;
  for (const Row& row : answers[of_outlines]) {
    const std::vector<std::string> columns = row.texts("columns");
    outlines.push_back({row.text("name"), {columns.begin(), columns.end()}});
  }
  policy::add_owned_tables(catalog, outlines, facts);
  reading.facts = std::make_shared<const policy::TenantFacts>(std::move(facts));
}

}  // namespace

Section section_of_tenants(const policy::Catalog& catalog, TenantNames tenant) {
  // While the tenant is undecided, the usual setting may still show which columns are its.
  if (tenant.setting.empty()) tenant.setting = policy::TenantSettings().setting;
  return {[&catalog, tenant](const std::vector<policy::Name>&) { return queries_about_tenants(catalog, tenant); },
          [&catalog, tenant](const Answers& answers, Reading& reading) {
            read_tenants(catalog, tenant, answers, reading);
          }};
}

}  // namespace database
