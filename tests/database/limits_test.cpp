#include <fmt/core.h>

#include "base/clock.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"

namespace limits_test {

using test::Json;
using test::mentions;

namespace {

std::string with_limits(const std::string& limits) { return test::gate_catalog("limits: {" + limits + "}"); }

std::string numbers(int count) { return "SELECT n FROM generate_series(1, " + std::to_string(count) + ") n"; }

}  // namespace

TEST_CASE("all the statements of one call share one deadline") {
  base::MovableTime time;
  const test::Database db;
  test::Server server(db.url(), with_limits("query_timeout_ms: 60000"));
  service::Database& database = server.service().database_or_default("");
  const auto outcome = [&](const service::Call& call) {
    audit::Event event;
    try {
      database.reader().select(service::judge("SELECT 1", database.catalog(), call.caller, event), {}, {}, call, event);
      return std::string("ok");
    } catch (const base::Error& error) {
      return std::string(name_of(error.code));
    }
  };
  const service::Call call{server.caller()};
  for (const char* expected : {"ok", "ok", "TIMEOUT"}) {
    CHECK(outcome(call) == expected);
    time.advance(std::chrono::seconds(35));
  }
  CHECK(outcome(call.anew()) == "ok");
}

TEST_CASE("truncated is true only when a row was left out") {
  test::Database db;
  test::Server server(db.url(), with_limits("max_rows: 3"));

  const Json whole = server.select(numbers(3));
  CHECK(whole["row_count"] == 3);
  CHECK(whole["truncated"] == false);
  CHECK(!whole.contains("warnings"));

  const Json cut = server.select(numbers(4));
  CHECK(cut["row_count"] == 3);
  CHECK(cut["rows"].size() == 3);
  CHECK(cut["truncated"] == true);
  CHECK(cut["warnings"][0]["code"] == "TRUNCATED");
  CHECK(mentions(cut["warnings"][0]["message"], "OFFSET 3"));

  CHECK(server.select(numbers(9) + " LIMIT 3")["truncated"] == false);
  CHECK(server.select(numbers(9) + " LIMIT 100; -- more")["row_count"] == 3);
  CHECK(server.select("SELECT n::text AS t FROM generate_series(1, 5000) n ORDER BY n DESC OFFSET 1")["rows"] ==
        Json::parse(R"([{"t": "4999"}, {"t": "4998"}, {"t": "4997"}])"));
}

TEST_CASE("the advice on a cut result leads to the very next row") {
  test::Database db;
  test::Server server(db.url(), with_limits("max_rows: 3"));
  const auto advice_on = [&](const std::string& ending) -> std::string {
    return server.select(numbers(20) + " ORDER BY n " + ending)["warnings"][0]["message"];
  };
  CHECK(advice_on("").ends_with("OFFSET 3."));
  CHECK(advice_on("LIMIT ALL OFFSET 0").ends_with("OFFSET 3."));
  CHECK(advice_on("OFFSET 10").ends_with("OFFSET 13."));
  CHECK(advice_on("OFFSET 2 * 5").ends_with("its OFFSET raised by 3."));
  CHECK(advice_on("LIMIT 5 OFFSET 10").ends_with("OFFSET 13, and its LIMIT lowered by 3."));
}

TEST_CASE("a result fills the byte limit and never passes it") {
  test::Database db;
  test::Server server(db.url(), with_limits("response_size_limit_bytes: 1000"));
  const auto result_of = [&](const std::string& sql) {
    return server.service().call("run_select", {{"sql", sql}}, {server.caller()}).json();
  };

  const auto padded = [](std::size_t length) { return "SELECT repeat('x', " + std::to_string(length) + ") AS t"; };
  const std::size_t room = 1000 - result_of(padded(0)).size();
  CHECK(result_of(padded(room)).size() == 1000);
  CHECK(server.select(padded(room))["truncated"] == false);
  CHECK(server.select(padded(room + 1))["truncated"] == true);

  const std::string text = result_of(R"(SELECT n, 'é"' AS t FROM generate_series(100, 400) n)");
  CHECK(text.size() <= 1000);
  CHECK(text.size() > 970);
  CHECK(text.find("\"warnings\"") < text.find("\"rows\""));
  const Json result = Json::parse(text);
  CHECK(result["truncated"] == true);
  CHECK(result["rows"].back()["n"] == 99 + result["row_count"].get<int>());

  std::string wide = "SELECT 1";
  for (int i = 0; i < 50; ++i) wide += ", 1";
  CHECK(server.outcome(wide) == "INPUT_TOO_LARGE");
}

TEST_CASE("a long cell is clipped by characters, and says so") {
  test::Database db;
  test::Server server(db.url(), with_limits("max_cell_chars: 5, max_rows: 1"));

  CHECK(server.value("SELECT 'é😀é😀é'") == "é😀é😀é");
  CHECK(server.warnings("SELECT 'é😀é😀é'").empty());
  CHECK(server.value("SELECT 'é😀é😀éx'") == "é😀é😀é…");
  CHECK(server.warnings("SELECT 'abcdef'") == "CELL_CLIPPED");
  CHECK(server.select("SELECT 'abcdef'")["truncated"] == false);
  CHECK(server.value("SELECT ARRAY[1, 2, 3]") == "{1,2,…");
  CHECK(server.value(R"(SELECT '{"a": 1}'::jsonb)") == R"({"a":…)");
  CHECK(server.value("SELECT 123456.7") == "12345…");
  CHECK(server.value("SELECT 1234567") == 1234567);
  CHECK(server.warnings("VALUES ('a'), ('in a row that is left out')") == "TRUNCATED");
}

TEST_CASE("a view's column of text is clipped by the database, and computed once") {
  test::Database db(R"(
    CREATE FUNCTION essay(n int) RETURNS text STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
      PERFORM pg_advisory_lock(count(*) + 1) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
      RETURN repeat('é', n); END $$;
    CREATE TABLE lengths AS SELECT unnest(ARRAY[3000000, 5, NULL]) AS n;
    CREATE VIEW essays AS SELECT essay(n) AS body FROM lengths;
    GRANT SELECT ON essays TO agent_ro)");
  test::Server server(db.url(), "version: 1\nlimits: {max_cell_chars: 5}\nviews: [{name: public.essays}]");
  CHECK(server.select("SELECT body FROM essays")["rows"] ==
        Json::parse(R"([{"body": "ééééé…"}, {"body": "ééééé"}, {"body": null}])"));
  // Each call of the function leaves a lock. A connection that had read a huge value would have gone, with its locks.
  CHECK(db.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "2");
}

TEST_CASE("an error that quotes a huge value is cut, and its connection dropped") {
  test::Database db;
  test::Server server(db.url(), with_limits("query_timeout_ms: 60000"));
  const Json error = server.select("SELECT repeat('x', 2000000 + n)::integer FROM generate_series(1, 1) n");
  CHECK(error["error"] == "INVALID_QUERY");
  CHECK(error.dump().size() < 1000);
  CHECK(db.comes_to_connections(0));
}

TEST_CASE("a costly plan is refused before it runs") {
  test::Database db;
  test::Gate gate(db);
  test::Server server(db.url(), with_limits("max_cost: 1000"));
  const std::string product = " FROM vw_tramites_estado a, vw_tramites_estado b, vw_tramites_estado c";

  const Json error = server.select("SELECT count(*)" + product + ", gate");
  CHECK(error["error"] == "COST_EXCEEDED");
  CHECK(mentions(error["hint"], "filter"));
  CHECK(server.outcome("SELECT (SELECT count(*)" + product + ")") == "COST_EXCEEDED");
  // The row cap is part of the plan.
  CHECK(server.outcome("SELECT a.id" + product) == "ok");
}

TEST_CASE("a cost that overflows is above every limit") {
  test::Database db;
  test::Server server(db.url(), with_limits(""));
  std::string sql = "1";
  for (int level = 1; level <= 4; ++level) {
    sql = fmt::format("(SELECT sum(n{0}_0 + {1} + {2}) FROM generate_series(1, 2000000000) n{0}_0", level,
                      level < 4 ? fmt::format("n{}_0", level + 1) : "0", sql);
    for (int i = 1; i <= 10; ++i) sql += fmt::format(", generate_series(1, 2000000000) n{}_{}", level, i);
    sql += ')';
  }
  const Json error = server.select("SELECT " + sql);
  CHECK(error["error"] == "COST_EXCEEDED");
  CHECK(error.dump().size() < 300);
  CHECK(server.audit_events().at(0)["cost"] > 1e308);
}

TEST_CASE("the time limit stops the backend") {
  test::Database db;
  test::Gate gate(db);
  test::Server server(db.url(), with_limits("query_timeout_ms: 1000"));
  CHECK(server.outcome(test::Gate::query) == "TIMEOUT");
  CHECK(server.audit_events().back()["cost"].is_number());
  CHECK(gate.comes_to_hold(0));
  CHECK(server.outcome("SELECT 1") == "ok");
}

TEST_CASE("cancelling stops the backend, and no other call") {
  test::Database db;
  test::Gate gate(db);
  test::Client client(db, test::gate_catalog());
  const int cancelled = client.send_select(test::Gate::query);
  const int kept = client.send_select(test::Gate::query);
  REQUIRE(gate.comes_to_hold(2));

  client.cancel(cancelled);
  CHECK(gate.comes_to_hold(1));
  CHECK(client.audit_events(1).at(0)["error"] == "CANCELLED");

  gate.open();
  const Json reply = client.receive();
  CHECK(reply["id"] == kept);
  CHECK(test::tool_result(reply)["row_count"] == 1);
  client.close_input();
  CHECK(client.rest_of_output().empty());
}

}  // namespace limits_test
