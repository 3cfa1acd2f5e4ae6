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
  check_cases(
      R"(CREATE TABLE t (owner text) PARTITION BY LIST (owner); CREATE TABLE p PARTITION OF t DEFAULT;
                 INSERT INTO t VALUES ('agent_ro'), ('other');
                 ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (owner = current_user))",
      "",
      {{"ALTER TABLE t RENAME TO v", "", "1"},
       {"ALTER TABLE p RENAME TO v", "", "SKIPS_ROW_SECURITY"},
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

TEST_CASE("A partition and its parent do not go around each other's policies") {
  const std::string tables = R"(
    CREATE TABLE t (owner text, is_secret bool) PARTITION BY LIST (owner); CREATE TABLE p (is_secret bool, owner text);
    ALTER TABLE t ATTACH PARTITION p DEFAULT; INSERT INTO t VALUES ('agent_ro', false), ('agent_ro', true), ('other', false);
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (owner = current_user);
    ALTER TABLE p ENABLE ROW LEVEL SECURITY; CREATE POLICY its_own ON p USING (owner = current_user))";
  const std::string partition = "; ALTER TABLE p RENAME TO v";
  const std::string parent = "; ALTER TABLE t RENAME TO v";
  const auto stricter = [](const std::string& table) {
    return "CREATE POLICY s ON " + table + " AS RESTRICTIVE USING (NOT is_secret)";
  };
  check_cases(tables, "",
              {{partition, "", "2"},
               {parent, "{name: v}, {name: p}", "2"},
               {"ALTER POLICY its_own ON p USING (true)" + partition, "", "SKIPS_ROW_SECURITY"},
               {"ALTER POLICY its_own ON p USING (true)" + parent, "{name: v}, {name: p}", "2"},
               {"CREATE POLICY more ON p USING (current_user IS NOT NULL)" + partition, "", "SKIPS_ROW_SECURITY"},
               {stricter("t") + partition, "", "SKIPS_ROW_SECURITY"},
               {stricter("p") + partition, "", "1"},
               {stricter("p") + parent, "", "2"},
               {stricter("p") + parent, "{name: v}, {name: p}", "SKIPS_ROW_SECURITY"}});
}

TEST_CASE("An owner's view does not go around a policy that is for the role alone") {
  const std::string tables = R"(
    CREATE TABLE t AS SELECT 1 AS tenant_id, generate_series(1, 2) AS id; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON t USING ({own}); GRANT SELECT ON t TO pg_monitor;
    CREATE VIEW v AS TABLE t; ALTER VIEW v OWNER TO pg_monitor)";
  const std::string narrower = "CREATE POLICY mine ON t AS RESTRICTIVE TO agent_ro USING (id = 1)";
  check_cases(tables, "tenant: {}",
              {{"", "", "2"},
               {"CREATE POLICY all_roles ON t AS RESTRICTIVE USING (id = 1)", "", "1"},
               {narrower, "", "SKIPS_ROW_SECURITY"},
               {narrower + "; ALTER VIEW v SET (security_invoker)", "", "1"}});
  check_cases(tables + "; ALTER POLICY p ON t TO agent_ro USING (id = 1)", "",
              {{"CREATE POLICY theirs ON t TO pg_monitor USING (true)", "", "SKIPS_ROW_SECURITY"}});
}

TEST_CASE("An entry whose rule reads a setting cannot do without its barrier") {
  CHECK(
      mentions(catalog_problem("version: 1\ntenant: {}\nviews:\n  - {name: t, barrier: false, " + with_own_rows + '}'),
               "catalog.yaml:4"));
}

}  // namespace
}  // namespace test::skipped_policies_test
