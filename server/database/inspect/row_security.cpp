#include "server/database/inspect/row_security.h"

#include <fmt/core.h>

#include <map>

#include "server/database/inspect/sql_parts.h"

namespace database {
namespace {

// Follows each view to what it reads, with the role whose rights apply there: the view's owner or, for
// security_invoker, the session's role, whatever lies above. Where most partitions have one parent, a search by parent
// reads all of pg_inherits, so only a parent gets one.
constexpr const char* select_gaps = R"(
WITH RECURSIVE {exempt},
reach(root, relation, through, reader, stored, inherited) AS (
  SELECT subject, id, id, {me}, false, false FROM ({seed}) seed
  UNION
  SELECT r.root, next.relation, CASE WHEN r.inherited THEN r.through ELSE c.oid END,
         CASE WHEN c.relkind <> 'v' THEN r.reader WHEN {is_invoker} THEN {me} ELSE c.relowner END,
         r.stored OR c.relkind = 'm', c.relkind NOT IN ('v', 'm')
  FROM reach r, LATERAL (
    SELECT oid, relkind, reloptions, relowner, relhassubclass FROM pg_class WHERE oid = r.relation AND NOT relrowsecurity OFFSET 0) c, LATERAL (
    SELECT refobjid FROM {uses} WHERE refclassid = 'pg_class'::regclass AND refobjid <> c.oid
    UNION ALL SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid
    UNION ALL SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid AND c.relhassubclass
    OFFSET 0) next(relation))
SELECT r.root AS subject,
       CASE WHEN r.stored THEN 'stored_rows' WHEN r.inherited THEN 'inheritance'
            WHEN r.reader = {me} THEN 'own_rights' ELSE 'owner_rights' END AS cause,
       r.relation::regclass::text AS source, r.through::regclass::text AS through
FROM reach r
WHERE (SELECT r.stored OR r.inherited OR r.reader = ANY ((TABLE exempt)::oid[])
              OR (pg_has_role(r.reader, relowner, 'USAGE') AND NOT relforcerowsecurity)
       FROM pg_class WHERE oid = r.relation AND relrowsecurity)
UNION
SELECT r.root, 'definer_function', f.oid::regprocedure::text, r.relation::regclass::text
FROM reach r, LATERAL (
  SELECT p.oid, p.proowner FROM {uses} JOIN pg_proc p ON p.oid = refobjid AND p.prosecdef AND p.proretset
  WHERE refclassid = 'pg_proc'::regclass OFFSET 0) f
WHERE f.proowner = ANY ((TABLE exempt)::oid[])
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

std::string select_row_security_gaps_of(std::string_view seed) {
  return fmt::format(select_gaps, fmt::arg("seed", seed), fmt::arg("exempt", exempt_roles),
                     fmt::arg("me", id_of_current_role), fmt::arg("is_invoker", has_option("security_invoker")),
                     fmt::arg("uses", uses_of(select_rule_of("r.relation"))));
}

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
