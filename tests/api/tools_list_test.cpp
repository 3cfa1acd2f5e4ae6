#include "tests/support/catch.h"
#include "tests/support/client.h"

namespace tools_list_test {

using test::Json;

namespace {

// Some clients refuse a whole server over one such keyword.
void check_plain_schema(const Json& schema) {
  CAPTURE(schema);
  for (const char* keyword : {"$schema", "$ref", "anyOf", "oneOf", "allOf"}) CHECK(!schema.contains(keyword));
  if (schema.contains("type")) CHECK(schema["type"].is_string());
  for (const Json& choice : schema.value("enum", Json::array())) CHECK(choice.is_string());
  for (const Json& name : schema.value("required", Json::array()))
    CHECK(schema["properties"].contains(name.get<std::string>()));
  for (const Json& property : schema.value("properties", Json::object())) check_plain_schema(property);
  if (schema.contains("items")) check_plain_schema(schema["items"]);
}

}  // namespace

TEST_CASE("the three tools are listed in under 4 KB, in the order of their use, without a database") {
  test::Database db;
  test::Client client(db, "version: 1\nviews: [{name: agent.orders}]");
  client.send("tools/list");
  const std::string reply = client.line();
  CHECK(reply.size() < 4096);

  std::vector<std::string> names;
  const Json tools = Json::parse(reply)["result"]["tools"];
  for (const Json& tool : tools) {
    names.push_back(tool["name"]);
    CHECK(tool["annotations"]["readOnlyHint"] == true);
  }
  CHECK(names == std::vector<std::string>{"list_views", "describe_view", "run_select"});
  CHECK(db.comes_to_connections(0));
}

TEST_CASE("the list stays under 4 KB with many further functions, and a second database") {
  test::Database db;
  std::string catalog = "version: 1\nviews: [{name: agent.orders}]\nallow: {functions: [public.similarity";
  for (int i = 0; i < 40; ++i) catalog += ", public.a_function_" + std::to_string(i);
  catalog += "]}\n";
  if (GENERATE(false, true)) {
    const auto other = db.folder() / "analytics.yaml";
    test::write_file(other, "version: 1\nname: analytics\nconnection: {url_env: OTHER_URL}\nviews: [{name: a}]");
    catalog += "name: shop\ndatabases: [" + Json(other.string()).dump() + ']';
  }
  test::Client client(db, catalog);
  client.send("tools/list");
  const std::string reply = client.line();
  CHECK(test::mentions(reply, "similarity"));
  CHECK(reply.size() < 4096);
}

TEST_CASE("every schema is one that fussy clients take") {
  test::Database db;
  test::Client client(db, test::source_file("catalog.yaml"));
  const Json tools = client.request("tools/list")["result"]["tools"];
  REQUIRE(tools.size() >= 3);
  for (const Json& tool : tools) {
    for (const char* key : {"inputSchema", "outputSchema"}) {
      CHECK(tool.at(key).at("type") == "object");
      check_plain_schema(tool[key]);
    }
    for (const Json& argument : tool["inputSchema"]["properties"]) {
      CHECK(argument.at("type") != "object");
      if (argument.at("type") == "array") CHECK(argument.at("items") == Json{{"type", "string"}});
    }
  }
}

TEST_CASE("our guidance comes before the catalog's description") {
  test::Database db;
  test::Client client(db, "version: 1\nviews: [{name: agent.orders}]\ndescription: " + std::string(3000, 'x'));
  const std::string instructions = client.initialize()["result"]["instructions"];
  CHECK(instructions.find("run_select") < instructions.find("xxx"));
  CHECK(instructions.find("xxx") < 1000);
}

TEST_CASE("characters that some readers take for a line's end are escaped") {
  test::Database db;
  test::Client client(db, "version: 1\nviews: [{name: agent.orders}]");
  client.send_select("SELECT 'a\u2028b\u2029' AS t");
  const std::string reply = client.line();
  CHECK(Json::parse(reply)["result"]["structuredContent"]["rows"][0]["t"] == "a\u2028b\u2029");
  REQUIRE(client.audit_events(1).size() == 1);
  CHECK(!test::mentions(reply + client.log(), "\u2028"));
  CHECK(!test::mentions(reply + client.log(), "\u2029"));
}

}  // namespace tools_list_test
