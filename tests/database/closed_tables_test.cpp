#include "tests/policy/outcomes.h"

namespace closed_tables_test {

TEST_CASE("a call warns just when no policy could let the role see a row") {
  const std::string everyone = "CREATE POLICY open ON todos USING (id > 0);";
  const std::vector<std::pair<std::string, bool>> set_ups{
      {"", true},
      {"CREATE POLICY p ON todos TO pg_monitor USING (true)", true},
      {"CREATE POLICY p ON todos FOR UPDATE USING (true)", true},
      {"CREATE POLICY p ON todos WITH CHECK (true)", true},
      {"CREATE POLICY p ON todos AS RESTRICTIVE USING (true)", true},
      {"CREATE POLICY p ON todos USING (false)", true},
      {everyone + "CREATE POLICY p ON todos AS RESTRICTIVE TO agent_ro USING (false)", true},
      {"CREATE POLICY p ON todos USING (id IN (TABLE members))", true},
      {"CREATE POLICY p ON todos USING (id IN (SELECT all_members()))", true},
      {"CREATE POLICY p ON todos USING (id > 0 OR id IN (TABLE members))", false},
      {"CREATE POLICY p ON todos USING (id NOT IN (TABLE members))", false},
      {everyone + "CREATE POLICY p ON todos USING (id IN (TABLE members))", false},
      {everyone, false},
      {everyone + "CREATE POLICY p ON todos USING (false)", false},
      {"CREATE POLICY p ON todos FOR SELECT TO agent_ro USING (true)", false},
      {"ALTER TABLE todos OWNER TO agent_ro", false},
      {"ALTER TABLE todos OWNER TO agent_ro, FORCE ROW LEVEL SECURITY", true},
      {"ALTER TABLE todos DISABLE ROW LEVEL SECURITY", false},
  };
  test::Database db(R"(CREATE TABLE members AS SELECT 1 AS id; ALTER TABLE members ENABLE ROW LEVEL SECURITY;
                       CREATE FUNCTION all_members() RETURNS SETOF int BEGIN ATOMIC TABLE members; END;
                       GRANT SELECT ON members TO agent_ro)");
  for (const auto& set_up : set_ups) {
    CAPTURE(set_up.first);
    db.run(R"(DROP TABLE IF EXISTS todos CASCADE; CREATE TABLE todos AS SELECT 1 AS id;
              ALTER TABLE todos ENABLE ROW LEVEL SECURITY;
              CREATE VIEW as_caller WITH (security_invoker) AS TABLE todos; CREATE VIEW as_owner AS TABLE todos;
              GRANT SELECT ON todos, as_caller, as_owner TO agent_ro;)" +
           set_up.first);
    test::Server server(db.url(),
                        "version: 1\nviews: [{name: todos}, {name: as_caller}, {name: as_owner, bypasses_rls: true}]");
    for (const std::string view : {"todos", "as_caller"}) {
      CHECK(server.value("SELECT count(*) FROM " + view) == (set_up.second ? 0 : 1));
      CHECK(server.warnings("SELECT count(*) FROM " + view) == (set_up.second ? "NO_VISIBLE_ROWS" : ""));
    }
    CHECK(server.warnings("SELECT count(*) FROM as_owner").empty());
  }
}

}  // namespace closed_tables_test
