#include "server/service/tool_schemas.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace named_query_test {

using test::Json;
using test::mentions;

namespace {

const std::string views =
    "version: 1\ntenant: {}\nviews: [{name: agent.orders, key: [id]}, {name: agent.shipments, key: [id]}]\n";

const std::string catalog = views + R"(
queries:
  - name: echo
    parameters:
      - {name: big, type: bigint, required: false}
      - {name: days, type: integer, minimum: 1, maximum: 90, default: 30, description: Days.}
      - {name: price, type: numeric, required: false}
      - {name: word, type: text, required: false}
      - {name: state, type: text, enum: [NO, on], required: false}
      - {name: size, type: smallint, enum: [1, 2], required: false}
      - {name: flag, type: boolean, required: false}
      - {name: day, type: date, required: false}
      - {name: moment, type: timestamp, required: false}
      - {name: key, type: uuid, required: false}
    sql: SELECT $1 AS big, $2 AS days, $3 AS price, $4 AS word, $5 AS state, $6 AS size, $7 AS flag, $8 AS day, $9 AS moment, $10 AS key
  - {name: order, parameters: [{name: id, type: bigint}], sql: SELECT id FROM orders WHERE id = $1}
  - {name: every_order, sql: SELECT id FROM orders}
  - {name: wrong_total, sql: SELECT sum(total_cents) FROM orders o JOIN shipments ON order_id = o.id}
  - {name: hidden_call, sql: SELECT o.pg_column_size FROM orders o}
)";

}  // namespace

TEST_CASE("a named query's arguments are bound with their types") {
  const test::Database db;
  test::Server server(db.url(), catalog);
  for (const Json& row : Json::parse(R"([
    ["big", 9007199254740995, "9007199254740995"], ["big", "-9223372036854775808", "-9223372036854775808"], ["big", 7.0, 7],
    ["days", "7", 7], ["days", null, 30], ["days", "", 30], ["price", 1.25, "1.25"],
    ["price", "0.12345678901234567890", "0.12345678901234567890"], ["word", "'; DROP TABLE x; -- $1", "'; DROP TABLE x; -- $1"],
    ["word", "", null], ["state", "NO", "NO"], ["size", "2", 2], ["flag", false, false], ["flag", "true", true],
    ["day", "2026-01-31", "2026-01-31"], ["moment", "2026-01-31 09:30", "2026-01-31T09:30:00"]])")) {
    CAPTURE(row);
    const std::string name = row[0];
    CHECK(server.call("echo", {{name, row[1]}})["rows"][0][name] == row[2]);
  }
  for (const Json& row : Json::parse(R"([
    ["big", "2x", "whole number"], ["big", 1.5, "whole number"], ["big", "9223372036854775808", "fits bigint"], ["big", 1e19, "string"],
    ["big", true, "whole number"], ["days", 0, "from 1 to 90"], ["days", 91, "from 1 to 90"], ["price", "NaN", "a number"],
    ["price", 0.12345678901234567890, "string"], ["word", ["a"], "text"], ["word", "a\u0000b", "text"], ["state", "no", "NO, on"],
    ["size", 3, "1, 2"], ["flag", 1, "true or false"], ["day", "01/02/2026", "2026-01-31"], ["day", "2026-02-30", "2026-01-31"],
    ["moment", "2026-01-31T09:30:00+02:00", "no zone"], ["key", "nope", "UUID"], ["tenant_id", 2, "big, days"]])")) {
    CAPTURE(row);
    const Json reply = server.call("echo", {{row[0].get<std::string>(), row[1]}});
    CHECK(reply["error"] == "INVALID_ARGUMENT");
    CHECK(mentions(reply.value("message", ""), row[0]));
    CHECK(mentions(reply.dump(), row[2]));
  }
  CHECK(server.call("order")["message"] == "The argument id is required.");
}

TEST_CASE("a named query meets every guard of the pipeline") {
  const test::Database db;
  test::Server server(db.url(), catalog);
  CHECK(server.call("order", {{"id", 1}})["row_count"] == 1);
  const Json event = server.audit_events().back();
  CHECK(event["tool"] == "order");
  CHECK(event["arguments"] == Json{{"id", 1}});
  CHECK(event["views"] == Json::array({"agent.orders"}));
  CHECK(server.call("order", {{"id", 41}})["row_count"] == 0);
  CHECK(server.call("every_order")["truncated"] == true);
  CHECK(server.call("wrong_total")["warnings"][0]["code"] == "FAN_OUT");
  CHECK(server.call("hidden_call")["error"] == "INVALID_QUERY");
  server.tenant.clear();
  CHECK(server.call("order", {{"id", 1}})["error"] == "TENANT_REQUIRED");
}

TEST_CASE("a named query's input schema is flat, with no numeric enum") {
  const Json schema = Json::parse(service::input_schema(
      service::Service(test::configuration_from(catalog)).tools().at(3).parameters))["properties"];
  CHECK(schema["days"] ==
        Json::parse(R"({"type": "integer", "description": "Days.", "minimum": 1, "maximum": 90, "default": 30})"));
  CHECK(schema["state"] == Json::parse(R"({"type": "string", "enum": ["NO", "on"]})"));
  CHECK(schema["size"] == Json::parse(R"({"type": "integer", "description": "Give one of 1, 2."})"));
}

TEST_CASE("free_form_sql: false leaves only the named tools, and arrays work for them") {
  const test::Database db;
  test::write_file(db.folder() / "catalog.yaml", catalog + "free_form_sql: false\nresults: {row_format: arrays}\n");
  test::Program program({}, {{{"DATABASE_URL", db.url()}, {"TENANT_ID", "1"}}, db.folder()});
  CHECK_FALSE(mentions(program.initialize().dump(), "run_select"));
  const Json tools = program.request("tools/list")["result"]["tools"];
  CHECK(tools.size() == 5);
  CHECK(tools[0]["outputSchema"]["properties"]["rows"]["items"]["type"] == "array");
  CHECK(program.request("resources/list")["result"]["resources"].empty());
  program.send_select("SELECT 1");
  CHECK(program.receive()["error"]["code"] == -32602);
  CHECK(program.call("order", {{"id", 1}})["rows"] == Json::parse("[[1]]"));
}

TEST_CASE("the demo finds a customer, then its late orders") {
  const test::Database db;
  test::Server server(db.url());
  const Json found = server.call("find_customer", {{"name", "ACME"}})["rows"];
  REQUIRE(found == Json::parse(R"([{"id": 1, "name": "Acme Trading", "country": "DE"}])"));
  CHECK(server.call("find_customer", {{"name", "%"}})["row_count"] == 0);
  const Json month = server.call("list_late_orders", {{"customer_id", 1}});
  CHECK(month["row_count"] > 0);
  CHECK(server.call("list_late_orders", {{"customer_id", 1}, {"since_days", 90}})["row_count"] > month["row_count"]);
}

TEST_CASE("loading refuses an unsound named query") {
  const auto with = [](const std::string& parameter) {
    return "{name: q, sql: SELECT $1, parameters: [{" + parameter + "}]}";
  };
  for (const auto& mistake : std::vector<std::pair<std::string, std::string>>{
           {with("name: tenant_id, type: bigint"), "choose the tenant"},
           {with("name: TenantId, type: bigint"), "choose the tenant"},
           {with("name: a, type: bigit"), "did you mean bigint?"},
           {with("name: a, type: regclass"), "one of text"},
           {with("name: a b, type: text"), "a parameter's name"},
           {with("name: a, type: text, minimum: 1"), "only a number"},
           {with("name: a, type: int, minimum: 5, maximum: 1"), "at least 5"},
           {with("name: a, type: int, maximum: 5, default: 6"), "at most 5"},
           {with("name: a, type: text, enum: [x], default: y"), "one of x"},
           {with("name: a, type: text}, {name: a, type: text"), "two parameters"},
           {with("name: a, type: text}, {name: b, type: text"), "b is $2, which the SQL does not use"},
           {"{name: q, sql: SELECT $1}", "uses $1"},
           {"{name: q, sql: DELETE FROM orders}", "STATEMENT_BLOCKED"},
           {"{name: q, sql: SELECT * FROM shop.orders}", "RELATION_NOT_ALLOWED"},
           {"{name: run_select, sql: SELECT 1}", "already a tool"},
           {"{name: q, sql: SELECT 1}, {name: q, sql: SELECT 2}", "already a tool"},
           {"{name: año fiscal, sql: SELECT 1}", "a tool's name"}}) {
    const std::string problem = test::catalog_problem(views + "queries: [" + mistake.first + "]");
    CAPTURE(mistake.first, problem);
    CHECK(problem.starts_with("catalog.yaml:4: "));
    CHECK(mentions(problem, mistake.second));
  }
}

}  // namespace named_query_test
