// How far a function's body ties rows to the tenant.

#include "tests/secrecy/setups.h"

namespace test::tenant_functions_test {
namespace {

using namespace setups;

TEST_CASE("A function is trusted only as far as it shows that it keeps to the tenant") {
  const std::string tables = R"(
    CREATE TABLE bare (id int PRIMARY KEY, tenant_id int, email text, due date); INSERT INTO bare VALUES (1, 1), (2, 2);
    CREATE TABLE guarded AS TABLE bare; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON guarded USING ({own});
    CREATE FUNCTION tenant_id() RETURNS int STABLE RETURN current_setting('app.tenant_id')::int;
    CREATE FUNCTION mine() RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM public.guarded')";
  const std::string view = "; CREATE VIEW v WITH (security_invoker) AS ";
  const auto giving = [&](const std::string& body, const char* expected) {
    return Case{"CREATE FUNCTION f() RETURNS SETOF int " + body + view + "SELECT * FROM f()", "", expected};
  };
  const auto testing = [&](const std::string& type, const std::string& body, const std::string& column,
                           const char* expected) {
    return Case{
        fmt::format("CREATE FUNCTION f(x {}) RETURNS bool LANGUAGE sql AS $${}$${}SELECT id FROM bare WHERE f({})",
                    type, body, view, column),
        "", expected};
  };
  const char* leak = "TENANT_LEAK";
  check_cases(
      tables, "tenant: {}",
      {giving("LANGUAGE sql AS 'SELECT id FROM public.bare WHERE tenant_id = public.tenant_id()'", "1"),
       giving("LANGUAGE sql AS 'SELECT tenant_id FROM public.bare'", leak),
       giving("LANGUAGE sql AS 'SELECT id FROM public.bare WHERE public.tenant_id() > 0'", leak),
       giving("LANGUAGE sql AS $$SELECT id FROM public.bare WHERE {own} UNION SELECT id FROM public.bare$$", leak),
       giving(
           "LANGUAGE plpgsql AS $$BEGIN ASSERT public.tenant_id() > 0; RETURN QUERY SELECT id FROM public.bare; END$$",
           leak),
       {"CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN (SELECT id FROM bare WHERE {own})" + view +
            "SELECT f()",
        "", "1"},
       {"CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN (SELECT max(m) FROM mine() m)" + view + "SELECT f()",
        "", leak},
       giving("BEGIN ATOMIC SELECT mine(); END", "1"),
       giving("BEGIN ATOMIC SELECT id FROM bare WHERE {own} UNION SELECT id FROM bare; END", leak),
       testing("int", "SELECT x = public.tenant_id()", "tenant_id", "1"),
       testing("int", "SELECT x > 0 AS tenant_id", "tenant_id", leak),
       testing("int", "SELECT x > 0 -- app.tenant_id, tenant_id()", "tenant_id", leak),
       testing("date", "SELECT x < max(due) FROM public.guarded WHERE {own}", "due", leak),
       testing("int", "SELECT x < max(id) FROM public.guarded", "id", leak)});
}

TEST_CASE("A text body must compare the table's own column with the tenant alone") {
  const auto filtered_by = [](const std::string& condition, const std::string& expected) {
    return Case{"CREATE FUNCTION f(tenant_id int) RETURNS SETOF t LANGUAGE sql AS $$SELECT * FROM public.t WHERE " +
                    condition + "$$; CREATE VIEW v AS SELECT * FROM f(1)",
                "", expected};
  };
  check_cases("CREATE TABLE t AS SELECT generate_series(1, 2) AS tenant_id", "tenant: {}",
              {filtered_by("t.{own}", "1"), filtered_by("f.{own}", "TENANT_LEAK"),
               filtered_by("t.tenant_id = coalesce(tenant_id, current_setting('app.tenant_id')::int)", "TENANT_LEAK")});
}

}  // namespace
}  // namespace test::tenant_functions_test
