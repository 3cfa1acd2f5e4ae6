// Settings that could lift a policy, or change whose rows it gives.

#include "tests/secrecy/setups.h"

namespace test::policy_settings_test {
namespace {

using namespace setups;

TEST_CASE("A view may not change a setting, though it be meant for all tenants") {
  const auto calling = [](const std::string& definition, const std::string& expected) {
    return Case{"CREATE FUNCTION f() RETURNS int " + definition + "; CREATE VIEW v AS SELECT f()",
                "{name: v, bypasses_rls: true}", expected};
  };
  check_cases("SELECT", "tenant: {}",
              {calling("SET search_path = '' RETURN length(set_config('work_mem', '8MB', true))", "1"),
               calling("LANGUAGE sql AS $$SELECT length(set_config('work_mem', '8MB', true))$$", "1"),
               calling("RETURN length(set_config('app.staff', 'on', true))", "TENANT_LEAK"),
               calling("LANGUAGE plpgsql AS $$BEGIN PERFORM set_config('app.staff', 'on', true); RETURN 1; END$$",
                       "TENANT_LEAK"),
               calling("LANGUAGE plpgsql AS $$BEGIN SET LOCAL app.staff = 'on'; RETURN 1; END$$", "TENANT_LEAK"),
               calling("SET role = agent_ro RETURN 1", "TENANT_LEAK"),
               calling("LANGUAGE plpgsql AS $$BEGIN SET role = agent_ro; RETURN 1; END$$", "TENANT_LEAK"),
               calling("LANGUAGE plpgsql AS $$BEGIN SET LOCAL ROLE agent_ro; RETURN 1; END$$", "TENANT_LEAK"),
               calling("SECURITY DEFINER SET app.staff = 'on' RETURN 1", "TENANT_LEAK")});
}

TEST_CASE("A function's plan does not keep an earlier caller's tenant") {
  const Database db(R"(
    CREATE FUNCTION me() RETURNS int IMMUTABLE RETURN current_setting('app.tenant_id')::int;
    CREATE TABLE notes AS SELECT generate_series(1, 2) AS tenant_id;
    ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON notes USING (tenant_id = me());
    CREATE FUNCTION whose() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT tenant_id FROM public.notes); END';
    CREATE VIEW v WITH (security_invoker) AS SELECT whose(); GRANT SELECT ON notes, v TO agent_ro)");
  Server server(db.url(), "version: 1\ntenant: {}\nconnection: {pool_size: 1}\nviews: [{name: v}]");
  for (const int tenant : {1, 1, 2, 2, 1}) {
    server.tenant = std::to_string(tenant);
    CHECK(server.value("SELECT whose FROM v") == tenant);
  }
}

TEST_CASE("A policy's switch must be off for the role") {
  const auto [arm, value, outcome] =
      GENERATE(table<std::string, std::string, std::string>({{" = 'on'", "on", "UNSAFE_SETUP"},
                                                             {" = 'on'", "off", "ok"},
                                                             {" = 'on'", "true", "UNSAFE_SETUP"},
                                                             {" = 'off'", "on", "ok"},
                                                             {"::bool", "yes", "UNSAFE_SETUP"},
                                                             {"::bool", "off", "ok"}}));
  const Database db(fmt::format(R"(CREATE TABLE t (tenant_id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON t USING ({} OR current_setting('app.staff', true){}); GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET app.staff = {}', current_database()); END$$)",
                                own, arm, value));
  CAPTURE(arm, value);
  CHECK(Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]").outcome("TABLE t") == outcome);
}

TEST_CASE("It must be off in the very session that runs the statement") {
  Database db(fmt::format(R"(CREATE TABLE t AS SELECT 2 AS tenant_id; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON t USING ({} OR current_setting('app.staff', true) = 'on'); GRANT SELECT ON t TO agent_ro)",
                          own));
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]");
  REQUIRE(server.value("SELECT count(*) FROM t") == 0);
  db.run(R"(DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET app.staff = on', current_database()); END$$)");
  db.run(R"(SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND usename = 'agent_ro')");
  CHECK(server.outcome("SELECT count(*) FROM t") == "UNSAFE_SETUP");
}

TEST_CASE("So must one that a function reads") {
  const std::string value = GENERATE("staff", "2", "no");
  const Database db(fmt::format(R"(CREATE TABLE t (tenant_id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE FUNCTION part() RETURNS text LANGUAGE sql AS $$SELECT coalesce(current_setting('app.role', true), current_setting('app.tenant_id'))$$;
    CREATE POLICY p ON t USING ({} OR part() = 'staff'); GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET app.role = {}', current_database()); END$$)",
                                own, value));
  CHECK(Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]").outcome("TABLE t") ==
        (value == "no" ? "ok" : "UNSAFE_SETUP"));
}

TEST_CASE("A setting that can stand in for the tenant must be unset") {
  Database db(R"(CREATE TABLE t (tenant_id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO agent_ro;
    CREATE FUNCTION me() RETURNS int STABLE RETURN current_setting('app.tenant_id')::int;
    CREATE FUNCTION other() RETURNS int STABLE LANGUAGE sql SET search_path = '' AS $$SELECT current_setting('app.act_as', true)::int$$;
    CREATE FUNCTION either() RETURNS int STABLE LANGUAGE plpgsql SET search_path = public
      AS 'BEGIN IF other() > 0 THEN RETURN other(); END IF; RETURN me(); END';
    CREATE FUNCTION is_mine(n int) RETURNS bool STABLE RETURN n = me() OR n = other();
    CREATE FUNCTION cfg(name varchar) RETURNS int STABLE RETURN current_setting('app.' || name, true)::int;
    CREATE VIEW context AS SELECT coalesce(current_setting('app.act_as', true)::int, me()) AS who; GRANT SELECT ON context TO agent_ro)");
  const std::string setting = GENERATE("app.act_as", "app.colour");
  db.run("DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET " + setting + " = 0', current_database()); END$$");
  for (const char* condition :
       {"tenant_id = coalesce(current_setting('app.act_as', true)::int, me())", "tenant_id = either()",
        "tenant_id = ANY (ARRAY[other(), me()])", "is_mine(tenant_id)", "tenant_id IN (SELECT either())",
        "tenant_id = (SELECT who FROM context)", "tenant_id = coalesce(cfg('act_as'), cfg('tenant_id'))"}) {
    db.run(fmt::format("DROP POLICY IF EXISTS p ON t; CREATE POLICY p ON t USING ({})", condition));
    CAPTURE(condition, setting);
    CHECK(Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]").outcome("TABLE t") ==
          (setting == "app.act_as" ? "UNSAFE_SETUP" : "ok"));
  }
  db.run("DROP POLICY p ON t; ALTER TABLE t DISABLE ROW LEVEL SECURITY");
  Server by_where(db.url(),
                  "version: 1\ntenant: {}\nallow: {functions: [public.either]}\nviews: [{name: t, where: tenant_id = "
                  "public.either()}]");
  CHECK(by_where.outcome("TABLE t") == (setting == "app.act_as" ? "UNSAFE_SETUP" : "ok"));
}

TEST_CASE("A setting of unknown use must not even be off, however a function names it") {
  Database db(R"(CREATE TABLE t (tenant_id int); GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET rls.is_strict = off', current_database()); END$$)");
  for (const char* body :
       {"RETURN current_setting($$rls.is_strict$$)", "RETURN current_setting(format('rls.%I', 'is_strict'))",
        "SHOW rls.is_strict INTO a; RETURN a", "RETURN current_setting('rls.is_lax', true)"}) {
    db.run(
        fmt::format("CREATE OR REPLACE FUNCTION f() RETURNS text LANGUAGE plpgsql SET search_path = '' AS $f$DECLARE a "
                    "text; BEGIN {}; END$f$",
                    body));
    Server server(db.url(), fmt::format("version: 1\ntenant: {{}}\nallow: {{functions: [public.f]}}\nviews: [{{name: "
                                        "t, where: \"{} AND public.f() > ''\"}}]",
                                        own));
    CAPTURE(body);
    CHECK(server.outcome("TABLE t") == (mentions(body, "is_lax") ? "ok" : "UNSAFE_SETUP"));
  }
}

TEST_CASE("A claim beside the tenant admits no row only if the server writes the claims") {
  const std::string tables = R"(
    CREATE FUNCTION part() RETURNS text STABLE RETURN current_setting('app.tenant_id')::jsonb ->> 'role';
    CREATE TABLE v (tenant_id text); ALTER TABLE v ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON v USING (tenant_id = current_setting('app.tenant_id')::jsonb ->> 'sub'))";
  const std::string policy =
      GENERATE("CREATE POLICY p ON v USING (part() = 'user')",
               "CREATE POLICY p ON v USING (current_setting('app.tenant_id')::jsonb ->> 'role' = 'user')");
  check_cases(tables, "tenant: {}", {{policy, "", "TENANT_LEAK"}});
  check_cases(tables, "tenant: {json_key: sub}", {{policy, "", "0"}});
}

}  // namespace
}  // namespace test::policy_settings_test
