// What goes around a policy, or around the barrier that it needs.

#include "tests/secrecy/setups.h"

namespace test::skipped_policies_test {
namespace {

using namespace setups;

TEST_CASE("Nothing within a function goes around a policy that is narrower than the tenant") {
  const std::string tables = R"(
    CREATE TABLE t AS SELECT 1 AS tenant_id, generate_series(1, 2) AS id; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON t USING ({own} AND id = 1); CREATE TABLE u AS SELECT id AS t_id FROM t)";
  const auto calling = [](const std::string& function) {
    return "CREATE FUNCTION f() RETURNS int " + function + "; CREATE VIEW v WITH (security_invoker) AS SELECT f()";
  };
  const std::string joined = "CREATE VIEW v WITH (security_invoker) AS SELECT t_id FROM u JOIN t ON t.id = t_id";
  check_cases(tables, "tenant: {}",
              {{calling("RETURN (SELECT max(id) FROM t WHERE {own})"), "", "1"},
               {calling("SECURITY DEFINER RETURN (SELECT max(id) FROM t WHERE {own})"), "", "SKIPS_ROW_SECURITY"},
               {"CREATE VIEW w AS SELECT id FROM t WHERE {own};" + calling("RETURN (SELECT max(id) FROM w)"), "",
                "SKIPS_ROW_SECURITY"},
               {"CREATE VIEW v AS SELECT * FROM u WHERE t_id IN (SELECT coalesce(t_id, 0) FROM t WHERE {own}); ALTER "
                "VIEW v SET (security_invoker)",
                "", "NO_TENANT_FILTER"}});
  check_cases(tables + "; ALTER POLICY p ON t USING (id = 1)", "",
              {{joined, "", "1"},
               {joined, "{name: v, where: t_id > 0, barrier: false}", "BARRIER_NEEDED"},
               {"CREATE MATERIALIZED VIEW w AS TABLE t;" + calling("RETURN (SELECT max(id) FROM w)"), "",
                "SKIPS_ROW_SECURITY"}});
}

TEST_CASE("Accepting one table's open policy does not accept going around another's") {
  Database db;
  db.run(fmt::format(R"(
    CREATE TABLE t AS SELECT 1 AS tenant_id, generate_series(1, 2) AS id; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON t USING ({0} AND id = 1);
    CREATE TABLE plans AS TABLE t; ALTER TABLE plans ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON plans USING (true);
    CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN (SELECT max(id) FROM t WHERE {0});
    CREATE VIEW v WITH (security_invoker) AS SELECT f() FROM plans; GRANT SELECT ON v, plans TO agent_ro)",
                     own));
  Server server(db.url(),
                "version: 1\ntenant: {}\nviews: [{name: v}]\n"
                "check: {accept: [{code: OPEN_POLICY, subject: public.plans, reason: Meant.}]}");
  CHECK(outcome_of(server) == "SKIPS_ROW_SECURITY");
}

TEST_CASE("Without a tenant, nothing goes around the policies that bind the role") {
  const std::string secured_partition = "ALTER TABLE p ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON p USING ";
  check_cases(
      R"(CREATE TABLE t (owner text) PARTITION BY LIST (owner); CREATE TABLE p PARTITION OF t DEFAULT;
                 INSERT INTO t VALUES ('agent_ro'), ('other');
                 ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (owner = current_user))",
      "",
      {{"ALTER TABLE t RENAME TO v", "", "1"},
       {"ALTER TABLE p RENAME TO v", "", "SKIPS_ROW_SECURITY"},
       {secured_partition + "(owner = current_user); ALTER TABLE p RENAME TO v", "", "1"},
       {secured_partition + "(true); ALTER TABLE p RENAME TO v", "", "SKIPS_ROW_SECURITY"},
       {secured_partition + "(true); ALTER TABLE t RENAME TO v", "", "1"},
       {secured_partition + "(owner = current_user); ALTER POLICY p ON t USING (true); ALTER TABLE t RENAME TO v", "",
        "SKIPS_ROW_SECURITY"},
       {"CREATE FUNCTION f() RETURNS text SECURITY DEFINER RETURN (SELECT max(owner) FROM t); CREATE VIEW v AS "
        "SELECT f()",
        "", "SKIPS_ROW_SECURITY"},
       {"ALTER POLICY p ON t USING (owner <> 'other'); CREATE VIEW v AS TABLE t", "", "SKIPS_ROW_SECURITY"},
       {"CREATE VIEW v AS TABLE t", "", "SKIPS_ROW_SECURITY"},
       {"ALTER POLICY p ON t USING (pg_has_role('pg_monitor', 'member')); CREATE VIEW v AS TABLE t", "",
        "SKIPS_ROW_SECURITY"},
       {"ALTER POLICY p ON t USING (true); CREATE VIEW v AS TABLE t", "", "2"},
       {"CREATE VIEW v AS TABLE p", "", "SKIPS_ROW_SECURITY"}});
}

TEST_CASE("An entry whose rule reads a setting cannot do without its barrier") {
  CHECK(
      mentions(catalog_problem("version: 1\ntenant: {}\nviews:\n  - {name: t, barrier: false, " + with_own_rows + '}'),
               "catalog.yaml:4"));
}

}  // namespace
}  // namespace test::skipped_policies_test
