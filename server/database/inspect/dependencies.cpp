#include "server/database/inspect/dependencies.h"

#include <fmt/format.h>

namespace database {
namespace {

// `reader` is the role whose rights apply: a view's owner or, for security_invoker, the session's role.
// `gives_rows` holds where an empty table would empty the view: behind a policy, only if it leaves no other way in.
// A function with a search path of its own passes that on, so nothing behind it matters. Compiled code that reads the
// database, as crosstab does, is stable. A policy's text is not asked for, as that would lock its table.
constexpr const char* select_dependencies = R"(
WITH RECURSIVE me AS (SELECT oid FROM pg_roles WHERE rolname = current_user),
reach(root, class, id, reader, gives_rows) AS (
  SELECT subject, class::oid, id, (TABLE me), true FROM ({seed}) seed
  UNION
  SELECT r.root, next.refclassid, next.refobjid, part.reader, r.gives_rows AND part.gives_rows
  FROM reach r, LATERAL (
    SELECT 'pg_rewrite'::regclass::oid, w.oid,
           CASE WHEN (SELECT option_value::boolean FROM pg_options_to_table(c.reloptions)
                      WHERE option_name = 'security_invoker') THEN (TABLE me) ELSE c.relowner END, true
    FROM pg_class c JOIN pg_rewrite w ON w.ev_class = c.oid AND w.ev_type = '1'
    WHERE r.class = 'pg_class'::regclass AND c.oid = r.id AND c.relkind = 'v'
    UNION ALL
    SELECT 'pg_policy'::regclass, p.oid, r.reader, p.polqual::text !~ ':boolop (or|not)' AND (NOT p.polpermissive OR
           (SELECT count(*) = 1 FROM pg_policy p WHERE p.polrelid = c.oid AND p.polpermissive AND {applies}))
    FROM pg_class c JOIN pg_policy p ON p.polrelid = c.oid
    WHERE r.class = 'pg_class'::regclass AND c.oid = r.id AND {binds} AND {applies}
    UNION ALL
    SELECT r.class, r.id, r.reader, false WHERE r.class = 'pg_operator'::regclass
    UNION ALL
    SELECT r.class, r.id, CASE WHEN f.prosecdef THEN f.proowner ELSE (TABLE me) END, f.proretset
    FROM pg_proc f WHERE r.class = 'pg_proc'::regclass AND f.oid = r.id AND {lacks_path}
    OFFSET 0) part(class, id, reader, gives_rows), LATERAL (
    SELECT refclassid, refobjid FROM pg_depend
    WHERE classid = part.class AND objid = part.id AND deptype = 'n'
      AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_operator'::regclass) OFFSET 0) next)
SELECT r.root AS subject, f.oid::regprocedure::text AS function
FROM reach r, LATERAL (SELECT * FROM pg_proc WHERE r.class = 'pg_proc'::regclass AND oid = r.id OFFSET 0) f
WHERE {lacks_path} AND f.prosqlbody IS NULL AND f.prokind <> 'a'
  AND (SELECT lanname <> 'internal' AND (lanname <> 'c' OR f.provolatile = 's') FROM pg_language WHERE oid = f.prolang)
UNION
SELECT r.root, NULL
FROM reach r, LATERAL (SELECT * FROM pg_class WHERE r.class = 'pg_class'::regclass AND oid = r.id OFFSET 0) c
WHERE r.gives_rows AND {binds}
  AND (SELECT bool_or(p.polpermissive AND NOT {is_false}) AND bool_and(p.polpermissive OR NOT {is_false})
       FROM pg_policy p WHERE p.polrelid = c.oid AND p.polqual IS NOT NULL AND {applies}) IS NOT TRUE
ORDER BY subject, function)";

// Whether the row-level security of the table c holds for r.reader.
constexpr const char* binds_reader = R"(
  c.relrowsecurity AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = r.reader)
  AND (c.relforcerowsecurity OR NOT pg_has_role(r.reader, c.relowner, 'USAGE')))";

// Whether the policy p is for its reads.
constexpr const char* applies_to_reader = R"(
  p.polcmd IN ('r', '*')
  AND EXISTS (SELECT FROM unnest(p.polroles) role WHERE role = 0 OR pg_has_role(r.reader, role, 'USAGE')))";

constexpr const char* policy_is_false = R"((p.polqual::text LIKE '{CONST %:constvalue 1 [ 0 0 0 0 0 0 0 0 ]}'))";
constexpr const char* function_lacks_path =
    "NOT EXISTS (SELECT FROM unnest(f.proconfig) s WHERE s LIKE 'search_path=%')";

}  // namespace

std::string select_dependencies_of(std::string_view seed) {
  return fmt::format(select_dependencies, fmt::arg("seed", seed), fmt::arg("binds", binds_reader),
                     fmt::arg("applies", applies_to_reader), fmt::arg("is_false", policy_is_false),
                     fmt::arg("lacks_path", function_lacks_path));
}

}  // namespace database
