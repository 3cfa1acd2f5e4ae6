#include "server/database/inspect/row_security.h"

#include "base/clock.h"
#include "server/database/connection/connect.h"
#include "tests/policy/outcomes.h"

namespace row_security_test {

using test::expect;
using Cause = database::RowSecurityGap::Cause;

namespace {

// Each table has one row for each of two tenants.
constexpr const char* set_ups = R"(
  DO $$ BEGIN CREATE ROLE gaps_owner; CREATE ROLE gaps_reader; EXCEPTION WHEN duplicate_object THEN END $$;
  CREATE PROCEDURE secure(t text) LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t);
    EXECUTE format('CREATE POLICY own ON %s USING (tenant = current_setting(''app.tenant_id'')::int)', t);
  END $$;
  CREATE TABLE base AS SELECT generate_series(1, 2) AS tenant;
  CREATE TABLE forced AS TABLE base;
  CREATE TABLE own AS TABLE base;
  CREATE TABLE shared AS SELECT tenant AS n FROM base;
  CREATE TABLE parted (tenant int) PARTITION BY LIST (tenant);
  CREATE TABLE part PARTITION OF parted DEFAULT;
  CREATE TABLE parent (tenant int);
  CREATE TABLE child () INHERITS (parent);
  INSERT INTO parted TABLE base;
  INSERT INTO child TABLE base;
  CALL secure('base'); CALL secure('forced'); CALL secure('own'); CALL secure('parted'); CALL secure('child');
  ALTER TABLE base OWNER TO gaps_owner;
  ALTER TABLE forced OWNER TO gaps_owner, FORCE ROW LEVEL SECURITY;
  ALTER TABLE own OWNER TO agent_ro;

  CREATE VIEW invoker WITH (security_invoker = on) AS TABLE base;
  CREATE VIEW invoker_yes WITH (security_barrier = no, security_invoker = 'Yes', check_option = local) AS TABLE base;
  CREATE VIEW invoker_0 WITH (security_invoker = 0, security_barrier) AS TABLE base;
  CREATE VIEW over_invoker AS TABLE invoker;
  CREATE VIEW of_superuser WITH (security_invoker = off) AS TABLE base;
  CREATE VIEW of_superuser_forced AS TABLE forced;
  CREATE VIEW of_owner AS TABLE base;
  CREATE VIEW of_owner_forced AS TABLE forced;
  CREATE VIEW of_reader AS TABLE base;
  ALTER VIEW of_owner OWNER TO gaps_owner;
  ALTER VIEW of_owner_forced OWNER TO gaps_owner;
  ALTER VIEW of_reader OWNER TO gaps_reader;
  CREATE VIEW invoker_over_gap WITH (security_invoker) AS TABLE of_superuser;
  CREATE VIEW in_subquery AS SELECT unnest(ARRAY(TABLE base));
  CREATE MATERIALIZED VIEW stored AS TABLE invoker;
  CREATE VIEW over_stored WITH (security_invoker) AS TABLE stored;
  CREATE FUNCTION all_rows() RETURNS SETOF int SECURITY DEFINER LANGUAGE sql AS 'TABLE public.base';
  CREATE FUNCTION own_rows() RETURNS SETOF int LANGUAGE sql AS 'TABLE public.base';
  CREATE VIEW by_definer WITH (security_invoker) AS SELECT * FROM all_rows();
  CREATE VIEW by_function AS SELECT * FROM own_rows();
  CREATE VIEW filtered AS SELECT * FROM base WHERE tenant = current_setting('app.tenant_id')::int;
  CREATE VIEW barrier WITH (security_barrier) AS TABLE filtered;
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC)";

}  // namespace

TEST_CASE("a view that skips row-level security is not served") {
  test::Database db(set_ups);
  const auto role = database::connect({db.url()});
  role->run_script("SET app.tenant_id = 1");

  for (const std::string view : {"base", "invoker", "invoker_yes", "over_invoker", "of_owner_forced", "of_reader",
                                 "parted", "child", "by_function"}) {
    CAPTURE(view);
    test::Server server(db.url(), test::catalog_of({"public." + view}));
    CHECK(server.value("SELECT array_agg(n) FROM " + view + " v(n)") == test::Json::array({1}));
  }

  for (const auto& gap : std::initializer_list<std::pair<std::string, Cause>>{
           {"of_superuser", Cause::owner_rights},
           {"of_superuser_forced", Cause::owner_rights},
           {"invoker_0", Cause::owner_rights},
           {"of_owner", Cause::owner_rights},
           {"invoker_over_gap", Cause::owner_rights},
           {"in_subquery", Cause::owner_rights},
           {"filtered", Cause::owner_rights},
           {"own", Cause::own_rights},
           {"stored", Cause::stored_rows},
           {"over_stored", Cause::stored_rows},
           {"part", Cause::inheritance},
           {"parent", Cause::inheritance},
           {"by_definer", Cause::definer_function},
       }) {
    const std::string& view = gap.first;
    CAPTURE(view);
    CHECK(test::value(*role, "SELECT count(*) FROM " + view) == (view == "filtered" ? "1" : "2"));
    test::Server server(db.url(), test::catalog_of({"public." + view, "public.shared"}));
    expect(server, "UNSAFE_SETUP", {"TABLE " + view, "SELECT 1 WHERE EXISTS (TABLE " + view + ")"});
    expect(server, "ok", {"TABLE shared"});

    database::Transaction transaction(*role, {std::chrono::seconds(5)});
    const auto found =
        database::find_row_security_gaps(transaction, {db.value("SELECT '" + view + "'::regclass::oid")});
    REQUIRE(found.size() == 1);
    CHECK(found[0].cause == gap.second);
  }
}

TEST_CASE("bypasses_rls exempts a plain view only if it is a security barrier") {
  test::Database db(set_ups);
  test::Server server(db.url(), R"(
version: 1
tenant: {setting: app.tenant_id}
views:
  - {name: public.filtered, bypasses_rls: true}
  - {name: public.barrier, bypasses_rls: true}
  - {name: public.stored, bypasses_rls: true})");
  expect(server, "UNSAFE_SETUP", {"TABLE filtered"});
  CHECK(server.value("SELECT count(*) FROM barrier WHERE 1 / (tenant - 2) < 0") == 1);
  CHECK(server.value("SELECT count(*) FROM stored") == 2);

  test::Server without_tenants(db.url(), "{version: 1, views: [{name: public.of_superuser}]}");
  expect(without_tenants, "UNSAFE_SETUP", {"TABLE of_superuser"});
  test::Server for_all(db.url(), "{version: 1, views: [{name: public.of_superuser, bypasses_rls: true}]}");
  CHECK(for_all.value("SELECT count(*) FROM of_superuser") == 2);
}

TEST_CASE("a role that bypasses row-level security runs nothing") {
  test::Database db("CREATE ROLE gaps_bypasser LOGIN BYPASSRLS IN ROLE agent_ro");
  for (const char* role : {"postgres", "gaps_bypasser"}) {
    CAPTURE(role);
    test::Server server(db.url(role));
    expect(server, "UNSAFE_SETUP", {"SELECT count(*) FROM customers", "SELECT 1"});
    CHECK(!test::mentions(server.select("SELECT 1").dump(), role));
  }
}

TEST_CASE("each call sees its own tenant, and none runs without one") {
  test::Database db;
  test::Server server(db.url());
  for (const auto& tenant : {std::pair("1", 40), std::pair("2", 20), std::pair("3", 0), std::pair("1", 40)}) {
    server.tenant = tenant.first;
    CHECK(server.value("SELECT count(*) FROM customers") == tenant.second);
  }
  // A failing cast quotes the first row that it meets.
  server.tenant = "2";
  CHECK(test::mentions(server.select("SELECT 1 FROM customers WHERE name::int = 0")["message"], "Logistics"));
  server.tenant = "1' OR true --";
  expect(server, "INVALID_QUERY", {"TABLE customers"});
  server.tenant = "";
  expect(server, "TENANT_REQUIRED", {"TABLE customers", "SELECT 1"});
}

TEST_CASE("a set-up that turns unsafe is noticed within five seconds") {
  base::MovableTime time;
  test::Database db("CREATE ROLE gaps_promoted LOGIN IN ROLE agent_ro");
  test::Server by_view(db.url());
  test::Server by_role(db.url("gaps_promoted"));
  expect(by_view, "ok", {"TABLE customers"});
  expect(by_role, "ok", {"SELECT 1"});
  db.run("ALTER VIEW agent.customers RESET (security_invoker); ALTER ROLE gaps_promoted BYPASSRLS");
  time.advance(std::chrono::seconds(5));
  expect(by_view, "UNSAFE_SETUP", {"TABLE customers"});
  expect(by_role, "UNSAFE_SETUP", {"SELECT 1"});
}

}  // namespace row_security_test
