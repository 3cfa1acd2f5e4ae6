#include "server/database/inspect/row_security.h"

namespace database {
namespace {

// Follows each view to what it reads, with the role whose rights apply there: the view's owner or, for
// security_invoker, the session's role, whatever lies above. The numbers are those of RowSecurityGap::Cause.
constexpr const char* select_gaps = R"(
WITH RECURSIVE me AS (SELECT oid FROM pg_roles WHERE rolname = current_user),
reach(root, relation, through, reader, stored, inherited) AS (
  SELECT id, id, id, (TABLE me), false, false FROM unnest($1::oid[]) id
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
SELECT r.root, CASE WHEN r.stored THEN 2 WHEN r.inherited THEN 3 WHEN r.reader = (TABLE me) THEN 1 ELSE 0 END,
       r.relation::regclass::text, r.through::regclass::text
FROM reach r, LATERAL (SELECT * FROM pg_class WHERE oid = r.relation AND relrowsecurity OFFSET 0) c
WHERE r.stored OR r.inherited OR (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = r.reader)
   OR (pg_has_role(r.reader, c.relowner, 'USAGE') AND NOT c.relforcerowsecurity)
UNION
SELECT r.root, 4, f.oid::regprocedure::text, r.relation::regclass::text
FROM reach r, LATERAL (
  SELECT p.oid, p.proowner FROM pg_rewrite w
  JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_proc'::regclass
  JOIN pg_proc p ON p.oid = d.refobjid AND p.prosecdef AND p.proretset
  WHERE w.ev_class = r.relation AND w.ev_type = '1' OFFSET 0) f
WHERE (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = f.proowner)
   OR EXISTS (SELECT FROM pg_class c
              WHERE c.relrowsecurity AND NOT c.relforcerowsecurity AND pg_has_role(f.proowner, c.relowner, 'USAGE'))
ORDER BY 1, 2, 3, 4)";

}  // namespace

std::vector<RowSecurityGap> find_row_security_gaps(Transaction& transaction,
                                                   const std::vector<std::string>& relation_ids) {
  std::vector<RowSecurityGap> gaps;
  for (const Row& row : transaction.query(select_gaps, {array_of(relation_ids)})) {
    gaps.push_back({row[0], static_cast<RowSecurityGap::Cause>(row.number(1)), row[2], row[3]});
  }
  return gaps;
}

}  // namespace database
