#include "server/database/inspect/row_security.h"

#include <fmt/core.h>

#include <map>

namespace database {
namespace {

// Follows each view to what it reads, with the role whose rights apply there: the view's owner or, for
// security_invoker, the session's role, whatever lies above.
constexpr const char* select_gaps = R"(
WITH RECURSIVE me AS (SELECT oid FROM pg_roles WHERE rolname = current_user),
reach(root, relation, through, reader, stored, inherited) AS (
  SELECT subject, id, id, (TABLE me), false, false FROM ({}) seed
  UNION
  SELECT r.root, next.relation, CASE WHEN r.inherited THEN r.through ELSE c.oid END,
         CASE WHEN c.relkind <> 'v' THEN r.reader
              WHEN (SELECT option_value::boolean FROM pg_options_to_table(c.reloptions)
                    WHERE option_name = 'security_invoker') THEN (TABLE me)
              ELSE c.relowner END,
         r.stored OR c.relkind = 'm', c.relkind NOT IN ('v', 'm')
  FROM reach r, LATERAL (SELECT * FROM pg_class WHERE oid = r.relation AND NOT relrowsecurity OFFSET 0) c, LATERAL (
    SELECT d.refobjid FROM pg_rewrite w JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid
    WHERE w.ev_class = c.oid AND w.ev_type = '1' AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid
    UNION ALL SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid
    UNION ALL SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid
    OFFSET 0) next(relation))
SELECT r.root AS subject,
       CASE WHEN r.stored THEN 'stored_rows' WHEN r.inherited THEN 'inheritance'
            WHEN r.reader = (TABLE me) THEN 'own_rights' ELSE 'owner_rights' END AS cause,
       r.relation::regclass::text AS source, r.through::regclass::text AS through
FROM reach r, LATERAL (SELECT * FROM pg_class WHERE oid = r.relation AND relrowsecurity OFFSET 0) c
WHERE r.stored OR r.inherited OR (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = r.reader)
   OR (pg_has_role(r.reader, c.relowner, 'USAGE') AND NOT c.relforcerowsecurity)
UNION
SELECT r.root, 'definer_function', f.oid::regprocedure::text, r.relation::regclass::text
FROM reach r, LATERAL (
  SELECT p.oid, p.proowner FROM pg_rewrite w
  JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_proc'::regclass
  JOIN pg_proc p ON p.oid = d.refobjid AND p.prosecdef AND p.proretset
  WHERE w.ev_class = r.relation AND w.ev_type = '1' OFFSET 0) f
WHERE (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = f.proowner)
   OR EXISTS (SELECT FROM pg_class c
              WHERE c.relrowsecurity AND NOT c.relforcerowsecurity AND pg_has_role(f.proowner, c.relowner, 'USAGE'))
ORDER BY subject, cause, source, through)";

RowSecurityGap::Cause cause_named(const std::string& name) {
  using enum RowSecurityGap::Cause;
  static const std::map<std::string, RowSecurityGap::Cause> causes{{"owner_rights", owner_rights},
                                                                   {"own_rights", own_rights},
                                                                   {"stored_rows", stored_rows},
                                                                   {"inheritance", inheritance},
                                                                   {"definer_function", definer_function}};
  return causes.at(name);
}

}  // namespace

std::string select_row_security_gaps_of(std::string_view seed) { return fmt::format(select_gaps, seed); }

std::vector<RowSecurityGap> find_row_security_gaps(Transaction& transaction,
                                                   const std::vector<std::string>& relation_ids) {
  std::vector<RowSecurityGap> gaps;
  const std::string sql = select_row_security_gaps_of("SELECT id AS subject, id FROM unnest($1::oid[]) id");
  for (const Row& row : transaction.query(sql, {array_of(relation_ids)})) {
    gaps.push_back({row.id("subject"), cause_named(row.text("cause")), row.text("source"), row.text("through")});
  }
  return gaps;
}

}  // namespace database
