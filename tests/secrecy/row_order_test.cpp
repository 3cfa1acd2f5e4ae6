#include "tests/secrecy/setups.h"

namespace test::row_order_test {
namespace {

using namespace setups;

TEST_CASE("No step of a view or an entry's sql may sort by what is hidden") {
  const std::string tables = "CREATE TABLE t (id int, team int, email text, name text, national_id text, born date)";
  const std::string bypassed = "RULES_BYPASSED";
  std::vector<Case> cases;
  for (const auto& [sql, expected] : std::vector<std::pair<std::string, std::string>>{
           {"SELECT id, email FROM (SELECT *, row_number() OVER (PARTITION BY email) n FROM t) x WHERE n = 1",
            bypassed},
           {"SELECT id, email FROM (SELECT *, row_number() OVER (PARTITION BY team) n FROM t) x WHERE n = 1", "0"},
           {"WITH n AS (SELECT *, lower(email) e FROM t) SELECT DISTINCT ON (e) id, email FROM n", bypassed},
           {"SELECT id, e AS email FROM (SELECT DISTINCT ON (email) id, email AS e FROM t) x", bypassed},
           {"WITH n AS (SELECT *, lower(email) e FROM t) SELECT n.id, n.email FROM n JOIN t ON t.name = e", bypassed},
           {"SELECT DISTINCT ON (national_id) id, national_id AS email FROM t", bypassed},
           {"SELECT max(email) AS email, count(DISTINCT email), array_agg(id) FROM t GROUP BY team", bypassed},
           {"SELECT max(DISTINCT email) AS email, min(id) FROM t GROUP BY team", "0"},
           {"SELECT id, born AS email FROM t JOIN (VALUES (current_date)) c(day) ON day = born", bypassed},
           {"SELECT id, email FROM t UNION SELECT id, email FROM t UNION ALL SELECT id, email FROM t", bypassed},
           {"SELECT id, born AS email FROM t JOIN (VALUES (current_date)) c(day) ON born BETWEEN day AND day + 7",
            bypassed},
           {"SELECT id, born AS email FROM t WHERE born < current_date", "0"},
           {"SELECT DISTINCT count(*) AS email, team FROM t GROUP BY team", bypassed}}) {
    cases.push_back({"CREATE VIEW v AS " + sql, "{name: v, hide: [email]}", expected});
    cases.push_back({"", "{name: v, sql: '" + sql + "', hide: [email]}", expected});
  }
  cases.push_back({"CREATE VIEW w AS TABLE t; CREATE VIEW v AS SELECT DISTINCT ON (email) id FROM w",
                   "{name: v}, {name: w, hide: [email]}", bypassed});
  cases.push_back({"CREATE TABLE k () INHERITS (t); CREATE VIEW v AS SELECT DISTINCT ON (email) id FROM k",
                   "{name: v}, {name: t, hide: [email]}", bypassed});
  const std::string stored = "CREATE MATERIALIZED VIEW v AS SELECT array_agg(id) FROM t GROUP BY team";
  cases.push_back({"CREATE INDEX ON t (team, email);" + stored, "{name: v}, {name: t, hide: [email]}", bypassed});
  cases.push_back({"CREATE INDEX ON t (email, team);" + stored, "{name: v}, {name: t, hide: [email]}", bypassed});
  cases.push_back({"CREATE INDEX ON t (email, name);" + stored, "{name: v}, {name: t, hide: [email]}", "0"});
  check_cases(tables, "", cases);
}

TEST_CASE("An index does not rank by a hidden column, through a function or a self-join") {
  const auto [view, entry] = GENERATE(table<std::string, std::string>(
      {{"SELECT m.* FROM (VALUES (7)) t(n), members_of(n) m", "{name: v, hide: [salary]}"},
       {"SELECT ARRAY(SELECT id FROM members_of(team)) AS id, team FROM staff", "{name: v}"},
       {"SELECT e.id, e.team, b.salary FROM staff e JOIN staff b ON b.id = e.boss", "{name: v}"}}));
  const auto ids_by = [&, &view = view, &entry = entry](const char* salary) {
    const Database db(fmt::format(R"(
      CREATE TABLE staff AS SELECT i AS id, i % 1500 AS team, 0 AS boss, {} AS salary FROM generate_series(0, 6000) i;
      ALTER TABLE staff ADD PRIMARY KEY (id); CREATE INDEX ON staff (team, salary); ANALYZE staff;
      CREATE FUNCTION members_of(n int) RETURNS SETOF staff STABLE BEGIN ATOMIC SELECT * FROM staff WHERE team = n; END;
      CREATE VIEW v AS {}; GRANT SELECT ON v, staff TO agent_ro;
      DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 1', current_database()); END$$)",
                                  salary, view));
    return Server(db.url(), "version: 1\nviews: [" + entry + ']').select("SELECT id FROM v WHERE team = 7").at("rows");
  };
  CAPTURE(view);
  CHECK(ids_by("i") == ids_by("-i"));
}

TEST_CASE("A view's function does not rank by a hidden column, whatever route or earlier call planned it") {
  const auto [index, entries] = GENERATE(
      table<std::string, std::string>({{"team, salary", ", {name: staff, hide: [salary]}"}, {"salary, team", ""}}));
  const auto replies_by = [&, &index = index, &entries = entries](const char* salary) {
    const Database db(fmt::format(R"(
      CREATE TABLE staff AS SELECT i AS id, i % 1500 AS team, {} AS salary, repeat('x', 200) FROM generate_series(0, 6000) i;
      CREATE INDEX ON staff ({}); CREATE TABLE names AS SELECT 'a' AS name; ANALYZE;
      CREATE FUNCTION members() RETURNS text STABLE LANGUAGE plpgsql AS
        $$BEGIN RETURN (SELECT string_agg(id::text, ',') FROM public.staff WHERE team = 7); END$$;
      CREATE VIEW v AS SELECT members(); GRANT SELECT ON v, staff, names TO agent_ro;
      DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.1', current_database()); END$$)",
                                  salary, index));
    Server server(db.url(), "version: 1\nconnection: {pool_size: 1}\nviews: [{name: v}, {name: names}" + entries + ']');
    server.call("run_select", {{"sql", "SELECT FROM v, names WHERE name = members"}, {"explain", true}});
    return std::pair(server.select("TABLE v").at("rows"),
                     server.select("SELECT (CASE WHEN true THEN v END).* FROM v").at("rows"));
  };
  CAPTURE(index);
  CHECK(replies_by("i") == replies_by("-i"));
}

TEST_CASE("A column that is not granted is as secret to an index's order as a hidden one") {
  const Database db(R"(
    CREATE TABLE staff AS SELECT i AS id, i % 1500 AS team, -i AS salary FROM generate_series(0, 6000) i;
    CREATE INDEX ON staff (team, salary); ANALYZE;
    CREATE FUNCTION members() RETURNS text STABLE RETURN (SELECT string_agg(id::text, ',') FROM staff WHERE team = 7);
    CREATE VIEW v AS SELECT members(); CREATE MATERIALIZED VIEW m AS SELECT id FROM staff WHERE team = 7;
    GRANT SELECT (id, team) ON staff TO agent_ro; GRANT SELECT ON v, m TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.1', current_database()); END$$)");
  Server server(db.url(), "version: 1\nviews: [{name: v}, {name: m}, {name: staff}]");
  CHECK(server.value("TABLE v") == "7,1507,3007,4507");
  CHECK(server.outcome("TABLE m") == "UNSAFE_SETUP");
}

TEST_CASE("No switch of the planner brings back a scan in the order of a hidden column") {
  const std::string staff = R"(CREATE TABLE staff (id int, team int, salary int); CREATE INDEX ON staff (team, salary);
    INSERT INTO staff SELECT i, 1, -i FROM generate_series(1, 3) i;)";
  const std::string first = "SELECT id FROM public.staff ORDER BY team LIMIT 1";
  const auto calling = [&](const std::string& definition, const char* expected) {
    return Case{"CREATE FUNCTION f() RETURNS int " + definition + "; CREATE VIEW v AS SELECT f()",
                "{name: v}, {name: staff, hide: [salary]}", expected};
  };
  check_cases(staff, "",
              {calling("RETURN (" + first + ')', "1"),
               calling("SET enable_seqscan = off RETURN (" + first + ')', "RULES_BYPASSED"),
               calling("LANGUAGE sql AS 'SET LOCAL enable_sort = off; " + first + '\'', "RULES_BYPASSED")});
  const Database db(staff + R"(GRANT SELECT ON staff TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET enable_sort = off', current_database()); END$$)");
  CHECK(Server(db.url(), "version: 1\nviews: [{name: staff, hide: [salary]}]").value(first) == 1);
}

TEST_CASE("An index does not rank by a hidden column that is the tenant's only in another table") {
  Database db(R"(
    CREATE TABLE profiles (email text); CREATE POLICY p ON profiles USING (email = current_setting('app.me'));
    CREATE TABLE contacts (id int, owner text, email text); CREATE INDEX ON contacts (owner, email);
    INSERT INTO contacts SELECT i, i % 2000, md5(i::text) FROM generate_series(1, 20000) i; ANALYZE;
    ALTER TABLE contacts ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON contacts USING (owner = current_setting('app.me'));
    GRANT SELECT ON contacts TO agent_ro)");
  db.run("DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.01', current_database()); END$$");
  Server server(db.url(), "version: 1\ntenant: {setting: app.me}\nviews: [{name: contacts, hide: [email]}]");
  CHECK(server.select("SELECT id FROM contacts")["rows"] ==
        server.select("SELECT id FROM contacts ORDER BY id")["rows"]);
}

TEST_CASE("A hash index does not order rows by what the hidden ones hold") {
  Database db(
      R"(CREATE DOMAIN code AS text; CREATE TABLE t (id int, tenant_id int, sku code); CREATE INDEX ON t USING hash (sku);
    INSERT INTO t SELECT i, 1, 'k' || i % 500 FROM generate_series(1, 20000) i; ANALYZE t; GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.01', current_database()); END$$)");
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t, " + with_own_rows + "}]");
  const std::string sql = "SELECT id FROM t WHERE sku = 'k5'";
  CHECK(server.select(sql).at("rows") == server.select(sql + " ORDER BY id").at("rows"));
}

TEST_CASE("Nor does one that a view's function reads") {
  const Database db(fmt::format(R"(
    CREATE TABLE t AS SELECT i AS id, 1 AS tenant_id, i % 5000 AS sku FROM generate_series(1, 20000) i;
    CREATE INDEX ON t USING hash (sku); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({});
    CREATE FUNCTION ids() RETURNS text STABLE RETURN (SELECT string_agg(id::text, ',') FROM t WHERE sku = 5);
    CREATE VIEW v WITH (security_invoker) AS SELECT ids(); ANALYZE; GRANT SELECT ON t, v TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.01', current_database()); END$$)",
                                own));
  CHECK(Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: v}, {name: t}]").value("TABLE v") ==
        "5,5005,10005,15005");
}

TEST_CASE("Nor does a GiST index whose first column is never compared") {
  Database db(R"(CREATE EXTENSION btree_gist; CREATE TABLE t (id int, tenant_id int, room int, during int4range);
    CREATE INDEX ON t USING gist (during, room);
    INSERT INTO t SELECT i, 1, i % 500, int4range(i * 7919 % 20011, NULL) FROM generate_series(1, 20000) i;
    ANALYZE t; GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.01', current_database()); END$$)");
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t, " + with_own_rows + "}]");
  const std::string sql = "SELECT id FROM t WHERE room = 5";
  CHECK(server.select(sql).at("rows") == server.select(sql + " ORDER BY id").at("rows"));
}

TEST_CASE("A hidden tenant's column may order the rows only where it holds one tenant") {
  const std::string view = "CREATE VIEW v AS SELECT tenant_id, count(*) FROM t GROUP BY 1";
  const std::string sellers = R"(CREATE TABLE buys (tenant_id text, t_id int);
    CREATE VIEW v AS SELECT t.tenant_id, count(*) FROM buys b JOIN t ON id = t_id WHERE b.tenant_id = current_setting('app.tenant_id') GROUP BY 1)";
  check_cases("CREATE TABLE t (id int PRIMARY KEY, tenant_id text)", "tenant: {}",
              {{sellers, "{name: v, hide: [tenant_id]}", "RULES_BYPASSED"},
               {view, "{name: v, hide: [tenant_id], where: tenant_id = current_setting('app.tenant_id')}", "0"},
               {view, "{name: v, hide: [tenant_id], bypasses_rls: true}", "RULES_BYPASSED"}});
}

TEST_CASE("An index that is read backward does not tell how many hidden rows share a value") {
  const auto [direction, against] = GENERATE(table<std::string, std::string>({{"", "DESC"}, {"DESC", ""}}));
  const bool has_policy = GENERATE(true, false);
  const std::string key = GENERATE("PRIMARY KEY", "");
  const auto replies_with = [&, &direction = direction, &against = against](const char* hidden) {
    const Database db(fmt::format(R"(
      CREATE TABLE wards (id int PRIMARY KEY, name text); INSERT INTO wards VALUES (1, 'north');
      CREATE TABLE visits (id int {key}, tenant_id int, ward_id int, diagnosis text, notes json);
      INSERT INTO visits SELECT i, least(i % 20, 1) + 1, 1, CASE WHEN i > 2000 THEN 'd' || i % 1000
        WHEN i % 20 = 0 THEN '{first}x' ELSE '{first}{hidden}' END, '[]' FROM generate_series(1, 30000) i;
      CREATE INDEX ON visits (diagnosis {direction}); CREATE POLICY own ON visits USING ({own});
      ALTER TABLE visits {policies} ROW LEVEL SECURITY; ANALYZE; GRANT SELECT ON visits, wards TO agent_ro;
      DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET random_page_cost = 0.01', current_database()); END$$)",
                                  fmt::arg("key", key), fmt::arg("hidden", hidden), fmt::arg("direction", direction),
                                  fmt::arg("own", own), fmt::arg("first", against.empty() ? "a" : "z"),
                                  fmt::arg("policies", has_policy ? "ENABLE" : "DISABLE")));
    Server server(db.url(), fmt::format("version: 1\ntenant: {{}}\nviews: [{{name: wards}}, {{name: visits, {}}}]",
                                        has_policy ? "" : with_own_rows));
    std::vector<Json> replies;
    for (const char* sql :
         {"SELECT id FROM visits ORDER BY diagnosis {} LIMIT 30",
          "SELECT * FROM visits ORDER BY 4 {} -- the first\nFETCH FIRST 30 ROWS ONLY;",
          "(SELECT id, diagnosis AS d FROM visits ORDER BY (d) {}) LIMIT 30",
          "SELECT(id) + 1 AS n, id IS DISTINCT FROM 3 FROM ONLY (visits) ORDER BY diagnosis {} LIMIT 30",
          "SELECT id FROM visits v ORDER BY (v).diagnosis {} LIMIT 30",
          "SELECT id, CASE WHEN true THEN diagnosis END FROM visits ORDER BY \"case\" {} LIMIT 30",
          "SELECT id FROM visits ORDER BY diagnosis {} FETCH FIRST 1 ROW WITH TIES",
          "SELECT v.id, w.name FROM visits v JOIN wards w ON w.id = ward_id ORDER BY diagnosis {} LIMIT 30",
          "SELECT array_agg(id) FROM visits GROUP BY diagnosis ORDER BY diagnosis {} LIMIT 1",
          "SELECT DISTINCT ON (diagnosis) id FROM visits ORDER BY diagnosis {} LIMIT 1",
          "SELECT id, row_number() OVER (ORDER BY diagnosis {}) FROM visits LIMIT 30"})
      replies.push_back(server.select(fmt::format(fmt::runtime(sql), against)).at("rows"));
    const Json computed =
        server.select("SELECT id + 1, abs(id) n, diagnosis::varchar(1) AS \"D\" FROM visits ORDER BY diagnosis " +
                      against + " LIMIT 1");
    CHECK(computed.at("rows").at(0) == Json{{"?column?", 21}, {"n", 20}, {"D", against.empty() ? "a" : "z"}});
    const std::string failing = "SELECT ('x' || id)::int FROM visits ORDER BY diagnosis " + against + " LIMIT 1";
    replies.push_back(server.select(failing).at("message"));
    return replies;
  };
  CAPTURE(direction, has_policy, key);
  CHECK(replies_with("x") == replies_with("y"));
}

}  // namespace
}  // namespace test::row_order_test
