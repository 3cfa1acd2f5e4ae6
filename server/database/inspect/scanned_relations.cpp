#include "server/database/inspect/scanned_relations.h"

#include "server/database/inspect/schema_cache.h"

namespace database {
namespace {

constexpr const char* select_scanned_relations = R"(
WITH RECURSIVE reach(root, id) AS (
  SELECT wanted.n - 1, c.oid
  FROM unnest($1::name[], $2::name[]) WITH ORDINALITY wanted(schema, name, n)
  JOIN pg_class c ON c.relname = wanted.name
  JOIN pg_namespace s ON s.oid = c.relnamespace AND wanted.schema IN ('', s.nspname)
  UNION
  SELECT r.root, next.id FROM reach r, LATERAL (
    SELECT d.refobjid
    FROM pg_class c JOIN pg_rewrite w ON w.ev_class = c.oid AND w.ev_type = '1'
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
    WHERE c.oid = r.id AND c.relkind = 'v'
    UNION ALL
    SELECT inhrelid FROM pg_inherits WHERE inhparent = r.id
    OFFSET 0) next(id))
SELECT r.root, s.nspname AS schema, c.relname AS name
FROM reach r JOIN pg_class c ON c.oid = r.id JOIN pg_namespace s ON s.oid = c.relnamespace
ORDER BY r.root)";

}  // namespace

std::vector<ScannedRelation> read_scanned_relations(Transaction& transaction, const std::vector<policy::Name>& names) {
  std::vector<ScannedRelation> relations;
  for (const Row& row : transaction.query(select_scanned_relations, name_arrays(names))) {
    relations.push_back({static_cast<std::size_t>(row.number("root")), {row.text("schema"), row.text("name")}});
  }
  return relations;
}

}  // namespace database
