// A large database that an application is using and migrating.

#include <pthread.h>

#include "server/database/connection/connect.h"
#include "server/database/connection/transaction.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"
#include "tests/support/proxy.h"

namespace test::live_database_test {
namespace {

constexpr const char* two_tables = R"(
  CREATE TABLE a (id int PRIMARY KEY, s text CHECK (s IN ('x', 'y'))); CREATE VIEW va AS TABLE a;
  CREATE TABLE b (id int PRIMARY KEY, s text CHECK (s IN ('x', 'y'))); CREATE VIEW vb AS TABLE b;
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)";

const std::string both = "version: 1\nlimits: {query_timeout_ms: 60000}\nviews: [{name: a}, {name: b}, {name: vb}]\n";

struct Migrating {
  Migrating() { migration->run_script("BEGIN; SET LOCAL deadlock_timeout = '5s'; ALTER TABLE b ADD n int"); }

  Database db{two_tables};
  std::unique_ptr<database::Connection> migration = database::connect({db.url("postgres")});
  Program::Options options{{{"DATABASE_URL", db.url()}}, db.folder()};
};

TEST_CASE_METHOD(Migrating, "a call that holds one table and waits for another gives way to the migration") {
  Client client(db, both);
  client.send_select("SELECT FROM a, b");
  REQUIRE(db.comes_to("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'b'::regclass", "t"));
  migration->run_script("ALTER TABLE a ADD n int; COMMIT");
  // Had PostgreSQL ended it as a deadlock, the database would have been unavailable.
  const std::string outcome = client.next_outcome();
  CHECK((outcome == "ok" || outcome == "BUSY"));
  CHECK(client.outcome("SELECT FROM a, b") == "ok");
}

TEST_CASE_METHOD(Migrating, "--auto serves the other tables while one is locked") {
  Program server({"serve", "--auto", "--schema", "public"}, options);
  server.initialize();
  CHECK(server.select("TABLE va")["row_count"] == 0);
  CHECK(server.call("describe_view", {{"name", "a"}})["columns"][1]["values"] == Json::array({"x", "y"}));
  const Json refusal = server.select("TABLE vb");
  CHECK(refusal["error"] == "BUSY");
  CHECK(mentions(refusal["message"], "locked"));
  migration->run_script("COMMIT");
  CHECK(server.select("TABLE vb")["row_count"] == 0);
}

TEST_CASE_METHOD(Migrating, "init and check name the table that stays locked") {
  write_file(db.folder() / "catalog.yaml", both);
  const std::string command = GENERATE("init", "check");
  const Finished finished = run({command}, options);
  CHECK(finished.status != 0);
  CHECK(mentions(finished.output + finished.log, "has locked public.b"));
}

TEST_CASE("a transaction that is left open ends by itself") {
  Database db(two_tables);
  db.run("ALTER ROLE agent_ro IN DATABASE " + db.name() + " SET idle_in_transaction_session_timeout = 0");
  const auto connection = database::connect({db.url()});
  database::Transaction transaction(*connection, {std::chrono::seconds(1)});
  transaction.query("TABLE public.a");
  CHECK(db.comes_to("SELECT count(*) FROM pg_locks WHERE relation = 'a'::regclass", "0"));
}

TEST_CASE("a statement fails on a backend that lacks any of its settings") {
  const Database db;
  const auto own = database::connect({db.url()});
  const auto other = database::connect({db.url()});
  const std::chrono::seconds timeout(20);
  database::Transaction transaction(
      *own, {.timeout = timeout, .tenant_setting = "app.tenant_id", .tenant = "1", .row_cap = 7});
  const std::string sql = "SELECT " + transaction.proven_row_cap() + " AS n";
  CHECK(transaction.query(sql).at(0).number("n") == 7);
  const bool has_pins = GENERATE(false, true);
  try {
    has_pins ? database::Transaction(*other, {timeout}).query(sql) : other->query(sql);
    FAIL("it ran");
  } catch (const database::SqlFailure& failure) {
    CHECK_THROWS_AS(database::Transaction::refuse_if_settings_were_lost(failure), base::Error);
  }
}

TEST_CASE("a table that Citus has distributed is refused by name") {
  // Citus marks one by this dependency on its extension.
  const Database db(std::string(two_tables) + R"(; CREATE EXTENSION citext;
    UPDATE pg_extension SET extname = 'citus' WHERE extname = 'citext';
    INSERT INTO pg_depend SELECT 'pg_class'::regclass, 'b'::regclass, 0, tableoid, oid, 0, 'n' FROM pg_extension WHERE extname = 'citus')");
  Server server(db.url(), both);
  CHECK(server.outcome("TABLE a") == "ok");
  CHECK(mentions(server.select("TABLE vb").value("message", ""), "Citus"));
}

#ifdef __GLIBC__
TEST_CASE("a timeout with no thread to spare is only a timeout") {
  Database db;
  const Gate gate(db);
  Server server(db.url(), gate_catalog("limits: {query_timeout_ms: 1000}"));
  REQUIRE(eventually([&] { return server.outcome("SELECT 1") == "ok"; }));
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
  pthread_setattr_default_np(&impossible);
  const std::string outcome = server.outcome(Gate::query);
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&impossible);
  pthread_attr_destroy(&usual);
  CHECK(outcome == "TIMEOUT");
  CHECK(eventually([&] { return server.outcome("SELECT 1") == "ok"; }));
}
#endif

TEST_CASE("a long call sends progress, if it was asked for") {
  Database db;
  Gate gate(db);
  Client client(db, gate_catalog());
  client.send_select(Gate::query);
  client.send("tools/call",
              {{"name", "run_select"}, {"arguments", {{"sql", Gate::query}}}, {"_meta", {{"progressToken", "p"}}}});
  CHECK(client.receive()["params"] == Json{{"progressToken", "p"}, {"progress", 2}});
  CHECK(client.receive()["params"] == Json{{"progressToken", "p"}, {"progress", 4}});
  gate.open();
}

TEST_CASE("an empty result is explained from the first rows of a large table alone") {
  const Database db(R"(CREATE TABLE events AS SELECT i AS id, 'api_call' AS code FROM generate_series(1, 150000) i;
    ALTER TABLE events ADD PRIMARY KEY (id); ANALYZE events; GRANT SELECT ON events TO agent_ro)");
  Server server(db.url(), "version: 1\nlimits: {query_timeout_ms: 60000}\nviews: [{name: events}]");
  const Json result = server.select("SELECT id FROM events WHERE id < 9 AND code IN ('api_cal', 'zzz')");
  REQUIRE(result["warnings"].size() == 1);
  CHECK(mentions(result["warnings"][0]["message"], "None of the first 50000 rows"));
  CHECK(server.audit_events().back()["follow_up_rows"] == 100'000);

  Server thrifty(db.url(), "version: 1\nlimits: {max_cost: 50}\nviews: [{name: events, key: [id]}]");
  CHECK(mentions(thrifty.select("SELECT count(*) FROM events").value("hint", ""), "filter on a key"));
  CHECK(mentions(thrifty.select("SELECT count(*) FROM events a, events b WHERE a.id = 7").value("hint", ""),
                 "one view at a time"));
}

TEST_CASE("a draft's limits suit its largest table, up to a ceiling") {
  Database db(two_tables);
  const auto draft_with = [&](const std::string& rows) {
    db.run("UPDATE pg_class SET reltuples = " + rows + ", relpages = " + rows + " / 100 WHERE oid = 'b'::regclass");
    return run({"init", "--schema", "public"}, {{{"DATABASE_URL", db.url()}}, db.folder()}).output;
  };
  CHECK(!mentions(draft_with("1e6"), "max_cost"));
  CHECK(mentions(draft_with("2e7"), "max_cost: 9000000\n  query_timeout_ms: 30000\n"));
  CHECK(mentions(draft_with("2e9"), "max_cost: 50000000\n  query_timeout_ms: 50000\n"));
}

TEST_CASE("a search of many tables reads them again only when the schema has changed") {
  Database db(R"(DO $$BEGIN FOR i IN 1..600 LOOP EXECUTE format('CREATE TABLE t%s (id int)', i); END LOOP; END$$;
                 ALTER TABLE t7 ADD zebra int; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)");
  std::string catalog = "version: 1\nlimits: {query_timeout_ms: 60000}\nviews:\n";
  for (int i = 1; i <= 600; ++i) catalog += "  - name: t" + std::to_string(i) + '\n';
  Proxy proxy(db);
  Server server(proxy.url(), catalog);
  const auto hits_after_a_pause = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(4100));
    proxy.take_round_trips();
    return server.call("list_views", {{"search", "zebra"}})["views"].size();
  };
  CHECK(server.call("list_views", {{"search", "zebra"}})["views"].size() == 1);
  CHECK(hits_after_a_pause() == 1);
  CHECK(proxy.take_round_trips() <= 4);
  db.run("REVOKE SELECT ON t7 FROM agent_ro");
  CHECK(hits_after_a_pause() == 0);
}

}  // namespace
}  // namespace test::live_database_test
