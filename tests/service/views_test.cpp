#include <set>

#include "base/clock.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace views_test {

using test::Json;
using test::mentions;

namespace {

std::string catalog_of_5000() {
  std::string yaml = "version: 1\nviews:\n";
  for (int i = 0; i < 5000; ++i) {
    yaml +=
        "  - {name: agent.v" + std::to_string(i) + ", description: " + (i % 20 == 0 ? "Late Parcels" : "Stock") + "}\n";
  }
  return yaml;
}

std::vector<std::string> all_pages(test::Server& server, const std::string& search) {
  std::vector<std::string> names;
  Json cursor;
  do {
    const Json page = server.call("list_views", {{"search", search}, {"cursor", cursor}});
    CHECK(page.at("views").size() <= 100);
    for (const Json& view : page["views"]) names.push_back(view["name"]);
    cursor = page.value("next_cursor", Json());
  } while (!cursor.is_null());
  return names;
}

}  // namespace

TEST_CASE("list_views pages and searches 5,000 views") {
  test::Database db("CREATE VIEW agent.v4999 AS SELECT 7 AS n; GRANT SELECT ON agent.v4999 TO agent_ro");
  test::Server server(db.url(), catalog_of_5000());

  const std::vector<std::string> names = all_pages(server, "");
  CHECK(names.size() == 5000);
  CHECK(std::set(names.begin(), names.end()).size() == 5000);
  CHECK(all_pages(server, "parcels LATE").size() == 250);
  CHECK(all_pages(server, "v4999") == std::vector<std::string>{"agent.v4999"});
  CHECK(all_pages(server, "parcels stock").empty());
  for (const char* cursor : {"5000", "-1", "1x", "99999999999999999999999"}) {
    CHECK(server.call("list_views", {{"cursor", cursor}})["error"] == "INVALID_ARGUMENT");
  }
  CHECK(server.value("SELECT n FROM v4999") == 7);
}

TEST_CASE("describe_view joins the catalog's words to the database's types") {
  test::Database db(R"(
    COMMENT ON VIEW agent.shipments IS 'From the database.';
    COMMENT ON COLUMN agent.shipments.carrier IS 'Outranked by the file.')");
  test::Server server(db.url(), R"(
version: 1
views:
  - {name: agent.orders, key: [id]}
  - name: agent.shipments
    grain: One row per parcel.
    key: [id]
    columns: {carrier: {description: Who carries it., values: [DHL, UPS]}}
    joins: [{columns: [order_id], references: agent.orders}]
    examples: [{question: "How many?", sql: SELECT count(*) FROM shipments}]
)");
  const Json expected = Json::parse(R"x({
    "status": "ok", "name": "agent.shipments", "description": "From the database.", "grain": "One row per parcel.",
    "key": ["id"],
    "columns": [
      {"name": "id", "type": "bigint"},
      {"name": "order_id", "type": "bigint"},
      {"name": "carrier", "type": "text", "description": "Who carries it.", "values": ["DHL", "UPS"]},
      {"name": "weight_kg", "type": "numeric(8,3)", "description": "Weight with packaging, in kilograms."},
      {"name": "shipped_at", "type": "timestamp with time zone"}],
    "joins": [{"view": "agent.orders", "cardinality": "many_to_one", "on": "shipments.order_id = orders.id"}],
    "examples": [{"question": "How many?", "sql": "SELECT count(*) FROM shipments"}]})x");
  for (const char* name : {"shipments", "agent.shipments", "Agent.\"shipments\""}) {
    CHECK(server.call("describe_view", {{"name", name}}) == expected);
  }
  CHECK(server.call("describe_view", {{"name", "orders"}})["joins"][0]["cardinality"] == "one_to_many");

  const Json misspelt = server.call("describe_view", {{"name", "shipmnets"}});
  CHECK(misspelt["error"] == "RELATION_NOT_ALLOWED");
  CHECK(mentions(misspelt["hint"], "agent.shipments"));
  CHECK(server.call("describe_view", {{"name", "agent.customers"}})["error"] == "RELATION_NOT_ALLOWED");
}

TEST_CASE("a listed view that is missing or not granted fails alone") {
  test::Database db("DROP VIEW agent.shipments; REVOKE SELECT ON agent.orders FROM agent_ro");
  test::Server server(db.url());
  for (const Json& error : {server.select("TABLE shipments"), server.call("describe_view", {{"name", "shipments"}})}) {
    CHECK(error["error"] == "INVALID_QUERY");
    CHECK(mentions(error["message"], "missing from the database"));
  }
  CHECK(server.outcome("TABLE orders") == "PERMISSION_DENIED");
  CHECK(server.outcome("TABLE customers") == "ok");
}

TEST_CASE("an altered view is noticed") {
  base::MovableTime time;
  test::Database db;
  test::Server server(db.url());
  REQUIRE(server.outcome("SELECT 1 FROM orders, vw_tramites_estado") == "ok");

  db.run(R"(
    ALTER VIEW agent.orders RESET (security_invoker);
    ALTER VIEW agent.vw_tramites_estado RENAME COLUMN tipo TO clase)");
  time.advance(std::chrono::seconds(5));
  CHECK(server.outcome("SELECT 1 FROM orders") == "UNSAFE_SETUP");
  CHECK(server.outcome("SELECT t.clase FROM vw_tramites_estado t") == "ok");
  CHECK(server.call("describe_view", {{"name", "vw_tramites_estado"}})["columns"][2]["name"] == "clase");
}

}  // namespace views_test
