// Pieces of the queries on the system catalogs. Planning is most of what those cost, and a subquery or a view such as
// pg_roles takes several times as long to plan as a call.
#pragma once

#include <string>
#include <string_view>

namespace database {

inline constexpr const char* id_of_current_role = "quote_ident(current_user)::regrole::oid";

// For a WITH clause: the ids of the roles that no row-level security binds, as one array.
inline constexpr const char* exempt_roles =
    "exempt(ids) AS MATERIALIZED (SELECT ARRAY(SELECT oid FROM pg_roles WHERE rolsuper OR rolbypassrls))";

// The ids of `internal` and `c`, fixed in pg_language.dat.
inline constexpr const char* compiled_languages = "(12, 13)";

// Whether the policy p is USING (false).
inline constexpr const char* policy_is_false = R"((p.polqual::text LIKE '{CONST %:constvalue 1 [ 0 0 0 0 0 0 0 0 ]}'))";

// The stamp of the relation c changes whenever it gets another name, owner or definition, or other options or policies.
inline constexpr const char* stamp_of_relation = R"(hashtextextended(concat(
  relname, relnamespace::regnamespace, relowner, reloptions, relrowsecurity, row_security_active(c.oid), relforcerowsecurity,
  CASE relkind WHEN 'v' THEN ARRAY(SELECT xmin FROM pg_rewrite WHERE ev_class = c.oid AND rulename = '_RETURN')
               ELSE ARRAY(SELECT xmin FROM pg_policy WHERE polrelid = c.oid ORDER BY polname) END), 0))";

// A SELECT of the class and id of what defines the view with this id.
inline std::string select_rule_of(const std::string& view) {
  return "SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = " + view + " AND ev_type = '1'";
}

// One step of a walk, for a FROM clause: the rows of pg_depend, as `used`, that say what each `part` uses. `parts` is a
// SELECT of a class, an id, and any further `columns`.
inline std::string uses_of(const std::string& parts, const std::string& columns = "") {
  return '(' + parts + " OFFSET 0) part(class, id" + columns +
         "), LATERAL (SELECT * FROM pg_depend WHERE classid = part.class AND objid = part.id OFFSET 0) used";
}

// Whether the relation c has this option on. Its value is kept as it was typed.
inline std::string has_option(std::string_view name) {
  return "(substring(c.reloptions::text FROM '" + std::string(name) + R"(=(\w+)')::boolean IS TRUE))";
}

}  // namespace database
