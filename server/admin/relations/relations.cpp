#include "server/admin/relations/relations.h"

#include <nlohmann/json.hpp>

#include "server/admin/relations/connection.h"
#include "server/admin/relations/definitions.h"
#include "server/database/inspect/fact_cache.h"

namespace admin {
namespace {

using database::Row;

constexpr const char* select_relations = R"(
SELECT c.oid, n.nspname, c.relname, c.relkind, c.relowner, obj_description(c.oid, 'pg_class'),
       (SELECT option_value::boolean FROM pg_options_to_table(c.reloptions) WHERE option_name = 'security_invoker'),
       (SELECT option_value::boolean FROM pg_options_to_table(c.reloptions) WHERE option_name = 'security_barrier'),
       c.relrowsecurity, has_schema_privilege(n.oid, 'USAGE'), CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = ANY ($1::oid[]))";

// With an enum's values, and the CHECK constraints of the column and of its domain.
constexpr const char* select_columns = R"(
SELECT a.attrelid, a.attname,
       (SELECT description FROM pg_description WHERE objoid = a.attrelid AND classoid = 'pg_class'::regclass AND objsubid = a.attnum),
       has_column_privilege(a.attrelid, a.attnum, 'SELECT'), t.typcategory,
       CASE WHEN t.typcategory = 'E' THEN
         (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid IN (t.oid, t.typbasetype)) END,
       (SELECT json_agg(pg_get_expr(conbin, conrelid)) FROM (
          SELECT * FROM pg_constraint WHERE conrelid = a.attrelid AND conkey = ARRAY[a.attnum]
          UNION ALL SELECT * FROM pg_constraint WHERE contypid = t.oid AND t.typtype = 'd') k
        WHERE contype = 'c' AND convalidated)
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = ANY ($1::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attrelid, a.attnum)";

constexpr const char* select_keys = R"(
SELECT i.indrelid, k.names FROM pg_index i, LATERAL (
  SELECT json_agg(a.attname ORDER BY part.n) AS names, bool_and(a.attnotnull) AS not_null
  FROM unnest(i.indkey) WITH ORDINALITY part(number, n)
  JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = part.number AND part.n <= i.indnkeyatts) k
WHERE i.indrelid = ANY ($1::oid[]) AND i.indisunique AND i.indisvalid AND NOT i.indisexclusion
  AND i.indpred IS NULL AND i.indexprs IS NULL
ORDER BY i.indisprimary DESC, k.not_null DESC, i.indnkeyatts, i.indexrelid)";

constexpr const char* select_foreign_keys = R"(
SELECT k.conrelid, k.confrelid, names.here, names.there FROM pg_constraint k, LATERAL (
  SELECT json_agg((SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = pair.here) ORDER BY n) AS here,
         json_agg((SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = pair.there) ORDER BY n) AS there
  FROM unnest(k.conkey, k.confkey) WITH ORDINALITY pair(here, there, n)) names
WHERE k.conrelid = ANY ($1::oid[]) AND k.contype = 'f' AND k.conparentid = 0
ORDER BY k.conkey, k.oid)";

constexpr const char* select_policies = R"(
SELECT p.polrelid, p.polname, p.polpermissive, pg_get_expr(p.polqual, p.polrelid),
       (SELECT json_agg(reader::text) FROM unnest($2::oid[]) reader
        WHERE EXISTS (SELECT FROM unnest(p.polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(reader, r, 'USAGE') END))
FROM pg_policy p WHERE p.polrelid = ANY ($1::oid[]) AND p.polcmd IN ('r', '*') AND p.polqual IS NOT NULL
ORDER BY p.polname)";

// What each view and policy uses. A whole-row reference leaves no dependency, so it is looked for in the stored rule.
constexpr const char* select_uses = R"(
SELECT u.relation, u.policy, CASE WHEN d.refclassid = 'pg_proc'::regclass THEN d.refobjid::regprocedure::text END, c.oid,
       (SELECT json_agg(attname) FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          AND (attnum = d.refobjsubid OR strpos(u.tree, ':varattno 0 :vartype ' || c.reltype || ' ') > 0))
FROM (SELECT ev_class, NULL, tableoid, oid, substring(ev_action::text FROM ':varattno 0 :vartype .*')
      FROM pg_rewrite WHERE ev_class = ANY ($1::oid[]) AND ev_type = '1'
      UNION ALL
      SELECT polrelid, polname, tableoid, oid, '' FROM pg_policy WHERE polrelid = ANY ($1::oid[]) AND polcmd IN ('r', '*')
      OFFSET 0) u(relation, policy, class, id, tree)
CROSS JOIN LATERAL (SELECT * FROM pg_depend WHERE classid = u.class AND objid = u.id OFFSET 0) d
LEFT JOIN pg_class c ON d.refclassid = 'pg_class'::regclass AND c.oid = d.refobjid
WHERE d.refclassid = 'pg_proc'::regclass OR (c.oid <> u.relation AND c.relkind IN ('r', 'p', 'f', 'v', 'm')))";

Names names_in(const std::string& json_array) {
  return json_array.empty() ? Names() : nlohmann::json::parse(json_array).get<Names>();
}

class Reader {
 public:
  Reader(database::Connection& connection, Relations& relations) : connection_(connection), relations_(relations) {}

  void read(std::vector<Id> wanted) {
    // In small transactions, since printing a definition locks its relations.
    constexpr std::size_t batch_size = 400;
    std::set<Id> seen(wanted.begin(), wanted.end());
    for (std::size_t done = 0; done < wanted.size();) {
      const auto first = wanted.begin() + static_cast<long>(done);
      const std::vector<Id> batch(first, first + static_cast<long>(std::min(batch_size, wanted.size() - done)));
      done += batch.size();
      for (const Id& behind : read_batch(database::array_of(batch))) {
        if (seen.insert(behind).second) wanted.push_back(behind);
      }
    }
  }

 private:
  // Returns what these read in turn.
  std::vector<Id> read_batch(const std::string& ids) {
    database::Transaction transaction(connection_, patient);
    for (const Row& row : transaction.query(select_relations, {ids})) {
      const Relation& relation = at(row) = {.id = row[0],
                                            .name = {row[1], row[2]},
                                            .kind = row[3][0],
                                            .owner = row[4],
                                            .comment = row[5],
                                            .is_invoker = row.flag(6),
                                            .is_barrier = row.flag(7),
                                            .has_row_security = row.flag(8),
                                            .schema_is_usable = row.flag(9),
                                            .definition = row[10]};
      relations_.ids_by_name[relation.sql_name()] = relation.id;
    }
    for (const Row& row : transaction.query(select_columns, {ids})) {
      Column column{row[1], row[2], row.flag(3), row[4][0], names_in(row[5])};
      for (const std::string& check : names_in(row[6])) {
        if (Names listed = values_listed_by(check); !listed.empty()) column.values = std::move(listed);
      }
      if (!at(row).is_view()) column.origin = {row[0], row[1]};
      at(row).columns.push_back(std::move(column));
    }
    for (const Row& row : transaction.query(select_keys, {ids})) at(row).keys.push_back(names_in(row[1]));
    for (const Row& row : transaction.query(select_foreign_keys, {ids})) {
      at(row).foreign_keys.push_back({names_in(row[2]), row[1], names_in(row[3])});
    }
    if (readers_.empty()) read_readers(transaction);
    for (const Row& row : transaction.query(select_policies, {ids, readers_})) {
      const Names roles = names_in(row[4]);
      at(row).policies.push_back({row[1], row.flag(2), {roles.begin(), roles.end()}, row[3]});
    }
    return read_uses(transaction, ids);
  }

  void read_readers(database::Transaction& transaction) {
    const Row row = transaction
                        .query(
                            "SELECT oid, oid || ARRAY(SELECT DISTINCT relowner FROM pg_class WHERE relkind = 'v') "
                            "FROM pg_roles WHERE rolname = current_user")
                        .at(0);
    relations_.role = row[0];
    readers_ = row[1];
  }

  std::vector<Id> read_uses(database::Transaction& transaction, const std::string& ids) {
    std::vector<Id> behind;
    const auto note = [&](auto& user, const Row& row) {
      if (!row[2].empty()) return void(user.functions.insert(row[2]));
      const Names columns = names_in(row[4]);
      user.reads[behind.emplace_back(row[3])].insert(columns.begin(), columns.end());
    };
    for (const Row& row : transaction.query(select_uses, {ids})) {
      if (row[1].empty()) note(at(row), row);
      for (Policy& policy : at(row).policies) {
        if (policy.name == row[1]) note(policy, row);
      }
    }
    return behind;
  }

  Relation& at(const Row& row) { return relations_.by_id[row[0]]; }

  database::Connection& connection_;
  Relations& relations_;
  std::string readers_;
};

}  // namespace

const Column* Relation::column(std::string_view wanted) const {
  const auto found = std::ranges::find(columns, wanted, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

const Relation* Relations::find(const policy::View& view) const {
  const auto found = ids_by_name.find(view.name);
  return found == ids_by_name.end() ? nullptr : &by_id.at(found->second);
}

Relations read_relations(database::Connection& connection, const std::vector<Id>& ids) {
  Relations relations;
  Reader(connection, relations).read(ids);
  trace_views(relations);
  return relations;
}

Relations read_relations(database::Connection& connection, const policy::Catalog& catalog) {
  constexpr const char* select_ids = R"(
    SELECT c.oid FROM unnest($1::name[], $2::name[]) wanted(schema, name)
    JOIN pg_namespace n ON n.nspname = wanted.schema
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name AND c.relkind IN ('r', 'p', 'f', 'v', 'm'))";
  std::vector<policy::Name> names;
  for (const policy::View& view : catalog.views) names.push_back(view.id);
  std::vector<Id> ids;
  for (const Row& row : database::Transaction(connection, patient).query(select_ids, database::name_arrays(names)))
    ids.push_back(row[0]);
  return read_relations(connection, ids);
}

}  // namespace admin
