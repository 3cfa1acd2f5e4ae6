#include "server/admin/relations/relations.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/rewrite/governed.h"
#include "server/admin/relations/connection.h"
#include "server/admin/relations/definitions.h"
#include "server/admin/relations/locks.h"
#include "server/database/inspect/schema_cache.h"
#include "server/database/inspect/sql_parts.h"

namespace admin {
namespace {

using database::Row;

constexpr const char* select_relations = R"(
SELECT c.oid AS id, n.nspname AS schema, c.relname AS name, c.relkind AS kind, c.relowner AS owner,
       obj_description(c.oid, 'pg_class') AS comment,
       {} AS is_invoker, {} AS is_barrier,
       c.relrowsecurity AS has_row_security, has_schema_privilege(n.oid, 'USAGE') AS schema_is_usable,
       CASE WHEN c.relkind IN ('v', 'm') AND c.oid <> ALL ($3::oid[]) THEN pg_get_viewdef(c.oid) END AS definition,
       (SELECT json_agg(r.oid::text) FROM pg_roles r
        WHERE c.relrowsecurity AND r.oid = ANY ($2::oid[])
          AND (r.rolsuper OR r.rolbypassrls OR NOT c.relforcerowsecurity AND pg_has_role(r.oid, c.relowner, 'USAGE')))
         AS exempt_readers
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = ANY ($1::oid[]))";

// With an enum's values, and the CHECK constraints of the column and of its domain.
constexpr const char* select_columns = R"(
SELECT a.attrelid AS relation, a.attname AS name,
       (SELECT description FROM pg_description
        WHERE objoid = a.attrelid AND classoid = 'pg_class'::regclass AND objsubid = a.attnum) AS comment,
       has_column_privilege(a.attrelid, a.attnum, 'SELECT') AS is_readable, t.typcategory AS category,
       CASE WHEN t.typtype = 'd' THEN (SELECT typname FROM pg_type WHERE oid = t.typbasetype) ELSE t.typname END AS type,
       CASE WHEN t.typcategory = 'E' THEN
         (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid IN (t.oid, t.typbasetype))
       END AS enum_values,
       (SELECT json_agg(pg_get_expr(conbin, conrelid)) FROM (
          SELECT * FROM pg_constraint WHERE conrelid = a.attrelid AND conkey = ARRAY[a.attnum] AND conrelid <> ALL ($2::oid[])
          UNION ALL SELECT * FROM pg_constraint WHERE contypid = t.oid AND t.typtype = 'd') k
        WHERE contype = 'c' AND convalidated) AS checks
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attrelid, a.attnum)";

constexpr const char* select_keys = R"(
SELECT i.indrelid AS relation, k.names AS columns FROM pg_index i, LATERAL (
  SELECT json_agg(a.attname ORDER BY part.n) AS names, bool_and(a.attnotnull) AS not_null
  FROM unnest(i.indkey) WITH ORDINALITY part(number, n)
  JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = part.number AND part.n <= i.indnkeyatts) k
WHERE i.indrelid = ANY ($1::oid[]) AND i.indisunique AND i.indisvalid
  AND i.indpred IS NULL AND i.indexprs IS NULL
ORDER BY i.indisprimary DESC, k.not_null DESC, i.indnkeyatts, i.indexrelid)";

// A temporal one is no equality: its period need only lie within those of the other table.
constexpr const char* select_foreign_keys = R"(
WITH RECURSIVE tree(root, part) AS (
  SELECT id, id FROM unnest($1::oid[]) id
  UNION ALL
  SELECT tree.root, i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.part
  WHERE (SELECT relispartition FROM pg_class WHERE oid = i.inhrelid))
SELECT tree.root AS relation, k.confrelid AS target, names.here AS columns, names.there AS target_columns
FROM tree JOIN pg_constraint k ON k.conrelid = tree.part, LATERAL (
  SELECT json_agg((SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = pair.here) ORDER BY n) AS here,
         json_agg((SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = pair.there) ORDER BY n) AS there
  FROM unnest(k.conkey, k.confkey) WITH ORDINALITY pair(here, there, n)) names
WHERE k.contype = 'f' AND k.conparentid = 0 AND to_jsonb(k) ->> 'conperiod' IS DISTINCT FROM 'true'
ORDER BY k.conkey, k.oid)";

constexpr const char* select_policies = R"(
SELECT p.polrelid AS relation, p.polname AS name, p.polpermissive AS is_permissive,
       CASE WHEN p.polrelid <> ALL ($3::oid[]) THEN pg_get_expr(p.polqual, p.polrelid) END AS condition,
       (SELECT json_agg(reader::text) FROM unnest($2::oid[]) reader
        WHERE EXISTS (SELECT FROM unnest(p.polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(reader, r, 'USAGE') END))
         AS applies_to,
       (SELECT json_agg(r::regrole::text) FROM unnest(p.polroles) r WHERE r <> 0) AS roles,
       (SELECT json_agg(named::regrole::text) FROM pg_policy sibling, unnest(sibling.polroles) named, unnest(p.polroles) r
        WHERE sibling.polrelid = p.polrelid AND CASE WHEN r <> 0 AND named <> 0 THEN pg_has_role(named, r, 'USAGE') END)
         AS applies_to_roles
FROM pg_policy p WHERE p.polrelid = ANY ($1::oid[]) AND p.polcmd IN ('r', '*') AND p.polqual IS NOT NULL
ORDER BY p.polname)";

// What each view and policy uses. A whole-row reference leaves no dependency, so it is looked for in the stored rule.
constexpr const char* select_uses = R"(
SELECT part.relation, part.policy, c.oid AS used_relation,
       CASE WHEN refclassid = 'pg_proc'::regclass THEN refobjid::regprocedure::text END AS used_function,
       (SELECT json_agg(attname) FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          AND (attnum = refobjsubid OR strpos(part.tree, ':varattno 0 :vartype ' || c.reltype || ' ') > 0)) AS used_columns
FROM {} LEFT JOIN pg_class c ON refclassid = 'pg_class'::regclass AND c.oid = refobjid
WHERE refclassid = 'pg_proc'::regclass OR (c.oid <> part.relation AND c.relkind IN ('r', 'p', 'f', 'v', 'm')))";

constexpr const char* select_rules_and_policies = R"(
SELECT tableoid, oid, ev_class, NULL, substring(ev_action::text FROM ':varattno 0 :vartype .*')
FROM pg_rewrite WHERE ev_class = ANY ($1::oid[]) AND ev_type = '1'
UNION ALL SELECT tableoid, oid, polrelid, polname, '' FROM pg_policy WHERE polrelid = ANY ($1::oid[]) AND polcmd IN ('r', '*'))";

// Our role, and each one whose rights a view may run with.
constexpr const char* select_readers = R"(
SELECT oid AS role, (oid || ARRAY(SELECT DISTINCT relowner FROM pg_class WHERE relkind = 'v'))::text AS readers
FROM pg_roles WHERE rolname = current_user)";

std::set<std::string> set_of(const Names& names) { return {names.begin(), names.end()}; }

Relation relation_in(const Row& row) {
  return {.id = row.id("id"),
          .name = {row.text("schema"), row.text("name")},
          .kind = row.text("kind")[0],
          .owner = row.id("owner"),
          .comment = row.text("comment"),
          .is_invoker = row.flag("is_invoker"),
          .is_barrier = row.flag("is_barrier"),
          .has_row_security = row.flag("has_row_security"),
          .schema_is_usable = row.flag("schema_is_usable"),
          .exempt_readers = set_of(row.texts("exempt_readers")),
          .definition = row.text("definition")};
}

Column column_in(const Row& row) {
  Column column{.name = row.text("name"),
                .comment = row.text("comment"),
                .readable = row.flag("is_readable"),
                .category = row.text("category")[0],
                .type = row.text("type"),
                .values = row.texts("enum_values")};
  for (const std::string& check : row.texts("checks")) {
    if (Names listed = values_listed_by(check); !listed.empty()) column.values = std::move(listed);
  }
  return column;
}

Policy policy_in(const Row& row) {
  return {.name = row.text("name"),
          .is_permissive = row.flag("is_permissive"),
          .roles = row.texts("roles"),
          .applies_to = set_of(row.texts("applies_to")),
          .applies_to_roles = set_of(row.texts("applies_to_roles")),
          .condition = row.text("condition")};
}

class Reader {
 public:
  Reader(database::Connection& connection, Relations& relations) : connection_(connection), relations_(relations) {}

  void read(std::vector<Id> wanted, const Progress& progress) {
    // In small transactions, since printing a definition locks its relations.
    constexpr std::size_t batch_size = 400;
    std::erase_if(wanted, [&](const Id& id) { return relations_.by_id.contains(id); });
    std::set<Id> seen(wanted.begin(), wanted.end());
    for (std::size_t done = 0; done < wanted.size();) {
      const auto first = wanted.begin() + static_cast<long>(done);
      const std::vector<Id> batch(first, first + static_cast<long>(std::min(batch_size, wanted.size() - done)));
      done += batch.size();
      for (const Id& behind : read_batch(database::array_of(batch))) {
        if (!relations_.by_id.contains(behind) && seen.insert(behind).second) wanted.push_back(behind);
      }
      if (progress) progress("Reading definitions", done, wanted.size());
    }
  }

 private:
  struct Printed {
    std::vector<Row> relations;
    std::vector<Row> columns;
    std::vector<Row> policies;
  };

  // Only these queries take locks, which they hold for one round trip.
  Printed print(const std::string& ids) {
    constexpr int most_tries = 5;
    const std::string sql = fmt::format(select_relations, database::has_option("security_invoker"),
                                        database::has_option("security_barrier"));
    for (int tries = 1;; ++tries) {
      const std::set<Id> skipped = relations_.locked.value_or(std::set<Id>());
      const std::string locked = database::array_of({skipped.begin(), skipped.end()});
      try {
        Printed printed;
        database::Transaction transaction(connection_, patient);
        database::Pipeline pipeline(connection_);
        transaction.begin_in(pipeline);
        pipeline.queue(sql, {ids, readers_, locked}, {.on_result = database::Pipeline::store_in(printed.relations)});
        pipeline.queue(select_columns, {ids, locked}, {.on_result = database::Pipeline::store_in(printed.columns)});
        pipeline.queue(select_policies, {ids, readers_, locked},
                       {.on_result = database::Pipeline::store_in(printed.policies)});
        transaction.end_in(pipeline);
        pipeline.run();
        return printed;
      } catch (const database::SqlFailure& failure) {
        if (failure.sqlstate != database::lock_not_available || tries == most_tries) throw;
      }
      if (relations_.locked && tries > 1) relations_.locked->merge(read_locks(connection_).unprintable);
    }
  }

  // Returns what these read in turn.
  std::vector<Id> read_batch(const std::string& ids) {
    if (readers_.empty()) read_readers();
    const Printed printed = print(ids);
    for (const Row& row : printed.relations) {
      Relation relation = relation_in(row);
      relations_.ids_by_name[relation.sql_name()] = relation.id;
      relations_.by_id[row.id("id")] = std::move(relation);
    }
    for (const Row& row : printed.columns) {
      Relation& relation = relation_of(row);
      Column& column = relation.columns.emplace_back(column_in(row));
      if (!relation.is_view()) column.origin = {relation.id, column.name};
    }
    for (const Row& row : printed.policies) relation_of(row).policies.push_back(policy_in(row));
    database::Transaction transaction(connection_, patient);
    for (const Row& row : transaction.query(select_keys, {ids})) relation_of(row).keys.push_back(row.texts("columns"));
    for (const Row& row : transaction.query(select_foreign_keys, {ids})) {
      base::add_once(relation_of(row).foreign_keys,
                     {row.texts("columns"), row.id("target"), row.texts("target_columns")});
    }
    read_lineages(transaction, ids);
    return read_uses(transaction, ids);
  }

  void read_lineages(database::Transaction& transaction, const std::string& ids) {
    const database::FactQuery query = database::query_about_schema_behind(
        "SELECT id AS subject, id, 'read' AS way FROM unnest($1::oid[]) id", {ids}, {});
    std::map<Id, std::vector<Row>> behind;
    for (const Row& row : transaction.query(query.sql, query.parameters)) behind[row.id("subject")].push_back(row);
    for (const auto& [id, rows] : behind) {
      const policy::StoredSchema schema = database::schema_in(rows, {});
      const policy::Oid root = std::stoll(id);
      if (schema.relations.contains(root)) relations_.by_id[id].lineage = policy::trace_lineage(schema, root);
    }
  }

  void read_readers() {
    const Row row = database::Transaction(connection_, patient).query(select_readers).at(0);
    relations_.role = row.id("role");
    readers_ = row.text("readers");
  }

  std::vector<Id> read_uses(database::Transaction& transaction, const std::string& ids) {
    std::vector<Id> behind;
    const std::string uses = database::uses_of(select_rules_and_policies, ", relation, policy, tree");
    for (const Row& row : transaction.query(fmt::format(select_uses, uses), {ids})) {
      Relation& relation = relation_of(row);
      if (row.is_null("policy")) note_use(row, relation, behind);
      for (Policy& policy : relation.policies) {
        if (policy.name == row.text("policy")) note_use(row, policy, behind);
      }
    }
    return behind;
  }

  template <class ViewOrPolicy>
  static void note_use(const Row& row, ViewOrPolicy& user, std::vector<Id>& behind) {
    if (!row.is_null("used_function")) {
      user.functions.insert(row.text("used_function"));
      return;
    }
    behind.push_back(row.id("used_relation"));
    const Names columns = row.texts("used_columns");
    user.reads[behind.back()].insert(columns.begin(), columns.end());
  }

  Relation& relation_of(const Row& row) { return relations_.by_id[row.id("relation")]; }

  database::Connection& connection_;
  Relations& relations_;
  std::string readers_;
};

}  // namespace

const Column* Relation::column(std::string_view wanted) const {
  const auto found = std::ranges::find(columns, wanted, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

const Relation* Relations::find(const policy::View& view) const { return view.sql.empty() ? find(view.id) : nullptr; }

const Relation* Relations::find(const policy::Name& name) const {
  const auto found = ids_by_name.find(quote_name(name));
  return found == ids_by_name.end() ? nullptr : &by_id.at(found->second);
}

Relations read_relations(database::Connection& connection, const std::vector<Id>& ids, const Progress& progress) {
  Relations relations;
  add_relations(connection, ids, relations, progress);
  return relations;
}

void add_relations(database::Connection& connection, std::vector<Id> ids, Relations& relations,
                   const Progress& progress) {
  Reader(connection, relations).read(std::move(ids), progress);
  trace_views(relations);
}

Relations read_relations(database::Connection& connection, const policy::Catalog& catalog, const Progress& progress) {
  constexpr const char* select_ids = R"(
    SELECT DISTINCT c.oid AS id FROM unnest($1::name[], $2::name[]) wanted(schema, name)
    JOIN pg_namespace n ON n.nspname = wanted.schema
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name AND c.relkind IN ('r', 'p', 'f', 'v', 'm'))";
  std::vector<policy::Name> names;
  for (const policy::View& view : catalog.views) {
    for (const policy::View* relation : policy::relations_behind({&view})) names.push_back(relation->id);
  }
  std::vector<Id> ids;
  for (const Row& row : database::Transaction(connection, patient).query(select_ids, database::name_arrays(names))) {
    ids.push_back(row.id("id"));
  }
  return read_relations(connection, ids, progress);
}

}  // namespace admin
