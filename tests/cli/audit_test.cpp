#include <fmt/core.h>

#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace audit_test {

using test::Json;
using test::mentions;
using Arguments = std::vector<std::string>;

namespace {

// A catalog with both sinks, and the same events in each.
class Trail {
 public:
  explicit Trail(const std::string& table = "audit_events") : table_(table) {
    test::write_file(
        db.folder() / "catalog.yaml",
        fmt::format("{}audit: {{file: audit.jsonl, url_env: AUDIT_URL, table: {}}}\n", catalog, Json(table).dump()));
    options.environment = {{"DATABASE_URL", db.url()},
                           {"AUDIT_URL", db.url("audit_writer")},
                           {"READER_URL", db.url("postgres")},
                           {"TENANT_ID", "1"}};
    options.folder = db.folder();
    db.run(audit({"--ddl"}).output);
  }

  void store(const Json& changes) {
    std::string lines;
    Json events = Json::array();
    for (const Json& change : changes) {
      Json event = {
          {"time", "2020-01-01T00:00:00.000Z"}, {"event", "mcp.call"}, {"tool", "run_select"}, {"decision", "ALLOWED"}};
      event.update(change);
      lines += event.dump() + '\n';
      events.push_back(event);
    }
    test::write_file(file(), lines);
    db.run(fmt::format("INSERT INTO {} (event) SELECT jsonb_array_elements({})", table_,
                       policy::quote_literal(events.dump())));
  }

  test::Finished audit(Arguments arguments) const {
    arguments.insert(arguments.begin(), "audit");
    return test::run(arguments, options);
  }

  // What --json prints, which must be the same from either sink.
  std::vector<Json> found(Arguments arguments = {}) const {
    arguments.emplace_back("--json");
    const std::vector<Json> from_file = objects(audit(arguments));
    arguments.insert(arguments.end(), {"--url-env", "READER_URL"});
    CHECK(objects(audit(arguments)) == from_file);
    return from_file;
  }

  std::filesystem::path file() const { return db.folder() / "audit.jsonl"; }

  static constexpr const char* catalog =
      "version: 1\ntenant: {}\nviews: [{name: agent.orders}, {name: agent.customers}, {name: agent.odd}]\n";
  test::Database db;
  test::Program::Options options;

 private:
  static std::vector<Json> objects(const test::Finished& finished) {
    INFO(finished.log);
    CHECK(finished.status == 0);
    std::vector<Json> all;
    std::istringstream lines(finished.output);
    for (std::string line; std::getline(lines, line);) all.push_back(Json::parse(line));
    return all;
  }

  std::string table_;
};

}  // namespace

TEST_CASE("audit filters the events of either sink") {
  Trail trail;
  trail.store(Json::parse(R"([
    {"call_id": "a", "time": "2020-01-30T23:59:59.999Z", "actor": "ann", "tenant": "1", "views": ["agent.orders"]},
    {"call_id": "b", "time": "2020-01-31T00:00:00.000Z", "actor": "bob", "tenant": null, "decision": "POLICY_DENIED"},
    {"call_id": "c", "time": "2020-01-31T09:00:00.500Z", "actor": "ann", "tenant": "2", "views": ["x.\"Y\"", "x.orders"]},
    {"call_id": "d", "time": "2999-01-01T00:00:00.000Z", "event": "action.new", "version": 2, "cost": {}, "views": 1}])"));
  for (const auto& [arguments, expected] :
       std::vector<std::pair<Arguments, std::string>>{{{}, "abcd"},
                                                      {{"--limit", "2"}, "ab"},
                                                      {{"--since", "2020-01-31"}, "bcd"},
                                                      {{"--until", "2020-01-31"}, "a"},
                                                      {{"--since", "2020-01-31T09:00:00.501Z"}, "d"},
                                                      {{"--since", "2020-01-31 11:00+02:00"}, "cd"},
                                                      {{"--since", "7d"}, "d"},
                                                      {{"--actor", "ann"}, "ac"},
                                                      {{"--actor", "ann", "--tenant", "2"}, "c"},
                                                      {{"--actor", "an"}, ""},
                                                      {{"--decision", "policy_denied"}, "b"},
                                                      {{"--view", "ORDERS"}, "ac"},
                                                      {{"--view", "agent.orders"}, "a"},
                                                      {{"--view", "\"Y\""}, "c"}}) {
    CAPTURE(arguments);
    std::string calls;
    for (const Json& event : trail.found(arguments)) calls += event["call_id"].get<std::string>();
    CHECK(calls == expected);
  }
  CHECK(mentions(trail.audit({}).output, "action.new"));
  for (const char* time : {"yesterday", "01/02/2020", "2020-02-30", "20-01-31", "2020-01-31T9", "5"}) {
    CAPTURE(time);
    CHECK(trail.audit({"--since", time}).status == 2);
  }
}

TEST_CASE("audit reads a trail of several pages, in a table of any name") {
  Trail trail(R"("My public"."audit_events; $$")");
  Json events = Json::array();
  for (int i = 0; i < 2001; ++i) events.push_back({{"row_count", i}});
  trail.store(events);
  CHECK(trail.found().size() == 2001);
  CHECK(trail.audit({}).output.ends_with("(2001 events)\n"));
}

TEST_CASE("audit says why it cannot read") {
  Trail trail;
  CHECK(mentions(trail.audit({}).log, "No such file"));
  CHECK(trail.audit({"--file", "."}).status == 1);
  const test::Finished denied = trail.audit({"--source", "table"});
  CHECK(denied.status == 1);
  CHECK(mentions(denied.log, "--url-env"));
  CHECK(mentions(trail.audit({"--url-env", "NO_SUCH_URL"}).log, "NO_SUCH_URL is not set"));
  const test::Finished pasted = trail.audit({"--url-env", "password=secret"});
  CHECK(pasted.status == 2);
  CHECK(!mentions(pasted.log, "secret"));
  trail.db.run("DROP TABLE audit_events");
  CHECK(mentions(trail.audit({"--url-env", "READER_URL"}).log, "--ddl"));
  test::write_file(trail.file(), "time,actor\n2020-01-01,ann\n");
  CHECK(trail.audit({}).status == 1);
}

TEST_CASE("audit skips a torn line with a notice") {
  const Trail trail;
  const std::string event = R"({"time":"2020-01-01T00:00:00.000Z","event":"mcp.call"})";
  test::write_file(trail.file(), "\uFEFF" + event + "\r\n{\"ti\n\n" + event + '\n' + event.substr(0, 30));
  const test::Finished read = trail.audit({"--json"});
  CHECK(read.status == 0);
  CHECK(read.output == event + '\n' + event + '\n');
  CHECK(mentions(read.log, "line 2:"));
  CHECK(mentions(read.log, "line 5:"));
}

TEST_CASE("audit lets no caller's text command the terminal") {
  Trail trail;
  const std::string text = "\x1b[2J\xC2\x9B\x7F\r\u2028";
  trail.store({{{"actor", text}, {"question", text}, {"sql", "SELECT '" + text + "'"}, {"fingerprint", "f"}}});
  for (const Arguments& arguments :
       std::vector<Arguments>{{}, {"--json"}, {"--top"}, {"--top", "--json"}, {"--as-query", "f"}}) {
    CAPTURE(arguments);
    const std::string output = trail.audit(arguments).output;
    CHECK(mentions(output, "\\u001b[2J\\u009b\\u007f"));
    CHECK(output.find_first_of("\x1b\x9B\x7F\r\xA8") == std::string::npos);
  }
  CHECK(trail.found().at(0)["actor"] == text);
}

TEST_CASE("audit --top sums up each fingerprint") {
  Trail trail;
  Json events = Json::parse(R"([
    {"fingerprint": "rare", "sql": "DELETE", "decision": "POLICY_DENIED", "error": "STATEMENT_BLOCKED"},
    {"fingerprint": "rare", "event": "action.applied"}, {"tool": "list_views"}])");
  for (int i = 1; i <= 200; ++i) {
    events.push_back({{"fingerprint", "often"},
                      {"sql", "SELECT " + std::to_string(i)},
                      {"duration_ms", i},
                      {"cost", i},
                      {"question", i % 4 == 0 ? "How many?" : std::to_string(i)}});
  }
  events.push_back({{"fingerprint", "often"}, {"error", "TIMEOUT"}, {"cost", 900}});
  events.push_back({{"fingerprint", "often"}, {"error", "BUSY"}, {"decision", "POLICY_DENIED"}, {"duration_ms", 0}});
  trail.store(events);

  std::vector<Json> groups = trail.found({"--top"});
  REQUIRE(groups.size() == 2);
  CHECK(groups[0]["questions"][0] == Json{{"question", "How many?"}, {"calls", 50}});
  groups[0].erase("questions");
  CHECK(groups[0] == Json::parse(R"({"fingerprint": "often", "calls": 202, "denied": 1, "failed": 1, "p50_ms": 100,
                                     "p95_ms": 190, "cost": 200, "unanswered_cost": 900, "sql": "SELECT 200"})"));
  CHECK(groups[1]["calls"] == 1);
  const std::string table = trail.audit({"--top", "--limit", "1"}).output;
  CHECK(mentions(table, "50× How many?"));
  CHECK(mentions(table, "1 of 2 fingerprints; the highest cost of any answered call is 200.0"));
  CHECK(mentions(trail.audit({"--as-query", "rare"}).log, "no answered call"));
}

TEST_CASE("audit --as-query prints an entry that loads as pasted, and answers the same") {
  Trail trail;
  trail.db.run(R"(
    CREATE TYPE agent.mood AS ENUM ('ok');
    CREATE VIEW agent.odd AS SELECT 'ok'::agent.mood AS mood, 1 AS tenant_id, 0.1::real AS "año", date '2020-01-31' AS day;
    GRANT SELECT ON agent.odd TO agent_ro)");
  struct Case {
    std::string asked;
    std::string drafted;
    Json arguments = Json::object();
  };
  for (const Case& each : std::vector<Case>{
           {"SELECT id FROM orders\n  WHERE status='OPEN'AND 5 < id AND id > -1 ORDER BY 1 LIMIT 3;",
            "SELECT id FROM orders\n  WHERE status=$1 AND $2 < id AND id > $3 ORDER BY 1 LIMIT $4;",
            {{"status", "OPEN"}, {"id_from", 5}, {"id_from_2", -1}}},
           {"SELECT count(*) FROM customers c JOIN orders o ON customer_id = c.id AND o.id BETWEEN 1 AND 99.5 WHERE "
            "name NOT LIKE'é''%'",
            "SELECT count(*) FROM customers c JOIN orders o ON customer_id = c.id AND o.id BETWEEN $1 AND $2 WHERE "
            "name NOT LIKE $3",
            {{"id_from", 1}, {"id_to", "99.5"}, {"name_pattern", "é'%"}}},
           {"SELECT day FROM odd WHERE mood = 'ok' AND tenant_id >= 1 AND año <> 0.1 AND day = '2020-01-31' AND day < "
            "'today'",
            "SELECT day FROM odd WHERE mood = 'ok' AND tenant_id >= 1 AND año <> $1 AND day = $2 AND day < 'today'",
            {{"value", "0.1"}, {"day", "2020-01-31"}}},
           {"SELECT id > 5 AS late, count(*) FROM orders GROUP BY id > 5 HAVING id > 5 ORDER BY id > 5 LIMIT ALL"},
           {"SELECT count(*)\tFROM orders WHERE id IN (1, 2) AND id < 1e3 AND status <> E'x' AND status <> 'a'\n''"}}) {
    CAPTURE(each.asked);
    std::filesystem::remove(trail.file());
    const Json call = {{"sql", each.asked}, {"question", "Which: \"these\"?\n# $1"}};
    const Json answer = Json::parse(test::run({"call", "run_select", call.dump(), "--json"}, trail.options).output);
    REQUIRE(answer.value("message", "").empty());
    const test::Finished entry = trail.audit({"--as-query", Json::parse(test::read_file(trail.file()))["fingerprint"]});
    CAPTURE(entry.output, entry.log);
    test::Server server(trail.db.url(), Trail::catalog + ("queries:\n" + entry.output));
    const policy::NamedQuery& query = server.catalog().queries.at(0);
    CHECK(query.sql == (each.drafted.empty() ? each.asked : each.drafted));
    CHECK(query.description == call["question"].get<std::string>());
    CHECK(server.call(query.name, each.arguments)["rows"] == answer["rows"]);
  }
}

TEST_CASE("audit --as-query leaves strings alone when the database is out of reach") {
  Trail trail;
  trail.store({{{"fingerprint", "f"}, {"sql", "SELECT id FROM orders WHERE status = 'OPEN' AND id = 1"}},
               {{"fingerprint", "named"}, {"tool", "orders_of"}, {"sql", "SELECT $1"}},
               {{"fingerprint", "gone"}, {"sql", "SELECT id FROM shipments"}}});
  trail.options.environment["DATABASE_URL"] = test::cluster().url("missing");
  const test::Finished entry = trail.audit({"--as-query", "f"});
  CHECK(mentions(entry.output, "status = 'OPEN' AND id = $1"));
  CHECK(mentions(entry.log, "strings stay constants"));
  CHECK(mentions(trail.audit({"--as-query", "named"}).log, "already the query orders_of"));
  CHECK(mentions(trail.audit({"--as-query", "gone"}).log, "no longer allows"));
}

}  // namespace audit_test
