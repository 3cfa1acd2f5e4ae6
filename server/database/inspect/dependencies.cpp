#include "server/database/inspect/dependencies.h"

#include <fmt/core.h>

#include "server/database/inspect/sql_parts.h"

namespace database {
namespace {

// `reader` is the role whose rights apply: a view's owner or, for security_invoker, the session's role.
// `gives_rows` holds where an empty table would empty the view: behind a policy, only if it leaves no other way in.
// A function with a search path of its own passes that on, so nothing behind it matters. Compiled code that reads the
// database, as crosstab does, is stable. A policy's text is not asked for, as that would lock its table.
constexpr const char* select_dependencies = R"(
WITH RECURSIVE {exempt},
reach(root, class, id, reader, gives_rows) AS (
  SELECT subject, class::oid, id, {me}, true FROM ({seed}) seed
  UNION
  SELECT r.root, refclassid, refobjid, part.reader, r.gives_rows AND part.gives_rows
  FROM reach r, LATERAL {uses}
  WHERE deptype = 'n' AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_operator'::regclass))
SELECT DISTINCT r.root AS subject, CASE WHEN r.class = 'pg_proc'::regclass THEN r.id::regprocedure::text END AS function
FROM reach r
WHERE CASE r.class
  WHEN 'pg_proc'::regclass THEN
    (SELECT {lacks_path} AND f.prosqlbody IS NULL AND f.prokind <> 'a'
            AND (f.prolang NOT IN {compiled} OR f.probin IS NOT NULL AND f.provolatile = 's') FROM pg_proc f WHERE f.oid = r.id)
  WHEN 'pg_class'::regclass THEN r.gives_rows AND {binds}
    AND (SELECT bool_or(p.polpermissive AND NOT {is_false}) AND bool_and(p.polpermissive OR NOT {is_false})
         FROM pg_policy p WHERE p.polrelid = r.id AND p.polqual IS NOT NULL AND {applies}) IS NOT TRUE END
ORDER BY subject, function)";

constexpr const char* select_parts = R"(
    SELECT rule.*, CASE WHEN {is_invoker} THEN {me} ELSE c.relowner END, true
    FROM pg_class c, LATERAL ({rule} OFFSET 0) rule WHERE r.class = 'pg_class'::regclass AND c.oid = r.id AND c.relkind = 'v'
    UNION ALL
    SELECT 'pg_policy'::regclass, p.oid, r.reader, p.polqual::text !~ ':boolop (or|not)'
           AND (NOT p.polpermissive OR count(*) FILTER (WHERE p.polpermissive) OVER () = 1)
    FROM pg_policy p WHERE r.class = 'pg_class'::regclass AND p.polrelid = r.id AND {binds} AND {applies}
    UNION ALL
    SELECT r.class, r.id, r.reader, false WHERE r.class = 'pg_operator'::regclass
    UNION ALL
    SELECT r.class, r.id, CASE WHEN f.prosecdef THEN f.proowner ELSE {me} END, f.proretset
    FROM pg_proc f WHERE r.class = 'pg_proc'::regclass AND f.oid = r.id AND {lacks_path})";

// Whether the row-level security of the table r.id holds for r.reader.
constexpr const char* binds_reader = R"(
  (SELECT relrowsecurity AND r.reader <> ALL ((TABLE exempt)::oid[])
          AND (relforcerowsecurity OR NOT pg_has_role(r.reader, relowner, 'USAGE')) FROM pg_class WHERE oid = r.id))";

// Whether the policy p is for its reads.
constexpr const char* applies_to_reader = R"(
  p.polcmd IN ('r', '*')
  AND EXISTS (SELECT FROM unnest(p.polroles) role WHERE role = 0 OR pg_has_role(r.reader, role, 'USAGE')))";

constexpr const char* function_lacks_path =
    "NOT EXISTS (SELECT FROM unnest(f.proconfig) s WHERE s LIKE 'search_path=%')";

}  // namespace

std::string select_dependencies_of(std::string_view seed) {
  const auto filled = [&](const char* sql, const std::string& uses) {
    return fmt::format(fmt::runtime(sql), fmt::arg("seed", seed), fmt::arg("binds", binds_reader),
                       fmt::arg("applies", applies_to_reader), fmt::arg("is_false", policy_is_false),
                       fmt::arg("lacks_path", function_lacks_path), fmt::arg("exempt", exempt_roles),
                       fmt::arg("me", id_of_current_role), fmt::arg("is_invoker", has_option("security_invoker")),
                       fmt::arg("compiled", compiled_languages), fmt::arg("rule", select_rule_of("c.oid")),
                       fmt::arg("uses", uses));
  };
  return filled(select_dependencies, uses_of(filled(select_parts, ""), ", reader, gives_rows"));
}

}  // namespace database
