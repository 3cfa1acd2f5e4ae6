#include "server/database/inspect/plain_relations.h"

#include <fmt/core.h>

#include "server/database/inspect/sql_parts.h"

namespace database {
namespace {

// Plain is a plain table, or a view whose definition names nothing else.
constexpr const char* select_not_plain = R"(
SELECT c.subject FROM ({seed}) c WHERE EXISTS (
  SELECT FROM (
    SELECT refclassid, refobjid FROM pg_depend
    WHERE classid = 'pg_rewrite'::regclass AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = c.id AND ev_type = '1')
      AND (refclassid <> c.class OR refobjid <> c.id)
    UNION SELECT c.class, c.id WHERE c.relkind <> 'v') part(class, id)
  WHERE (SELECT t.relkind = 'r' AND NOT t.relhassubclass
                AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = t.oid OFFSET 0)
                AND (NOT t.relrowsecurity
                     OR (c.relkind = 'r' OR {is_invoker}) AND row_security_active(t.oid) AND {has_plain_policies})
         FROM pg_class t WHERE part.class = c.class AND t.oid = part.id) IS NOT TRUE OFFSET 0))";

// One lets the role read the table t. None shuts it out, or names anything but t.
constexpr const char* has_plain_policies = R"(
  (SELECT bool_or(p.polcmd IN ('r', '*') AND p.polqual IS NOT NULL AND p.polroles && ARRAY[0, {me}])
          AND bool_and(p.polpermissive AND NOT {is_false} AND NOT EXISTS (
            SELECT FROM pg_depend WHERE classid = 'pg_policy'::regclass AND objid = p.oid
              AND (refclassid <> c.class OR refobjid <> t.oid) OFFSET 0))
   FROM pg_policy p WHERE p.polrelid = t.oid))";

}  // namespace

std::string select_not_plain_of(std::string_view seed) {
  const std::string policies =
      fmt::format(has_plain_policies, fmt::arg("me", id_of_current_role), fmt::arg("is_false", policy_is_false));
  return fmt::format(select_not_plain, fmt::arg("seed", seed), fmt::arg("is_invoker", has_option("security_invoker")),
                     fmt::arg("has_plain_policies", policies));
}

}  // namespace database
