#include "server/admin/relations/locks.h"

#include "server/admin/relations/connection.h"

namespace admin {
namespace {

constexpr const char* select_locked = R"(
SELECT c.oid AS id, c.oid::regclass AS name,
       (SELECT json_agg(coalesce(r.ev_class, p.polrelid, c.oid)::text) FROM pg_depend d
        LEFT JOIN pg_rewrite r ON (d.classid, d.objid) = (r.tableoid, r.oid)
        LEFT JOIN pg_policy p ON (d.classid, d.objid) = (p.tableoid, p.oid)
        WHERE (d.refclassid, d.refobjid) = (c.tableoid, c.oid)) AS users
FROM pg_class c
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relpersistence <> 't' AND c.oid IN (
  SELECT relation FROM pg_locks
  WHERE mode = 'AccessExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
ORDER BY c.relname)";

}  // namespace

Locks read_locks(database::Connection& connection) {
  Locks locks;
  for (const database::Row& row : database::Transaction(connection, patient).query(select_locked)) {
    locks.names.push_back(row.text("name"));
    const Names users = row.texts("users");
    locks.unprintable.insert(users.begin(), users.end());
    locks.unprintable.insert(row.id("id"));
  }
  return locks;
}

}  // namespace admin
