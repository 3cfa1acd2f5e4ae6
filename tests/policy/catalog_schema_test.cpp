// Holds docs/catalog.schema.json to the loader. Each value that the schema describes is altered in the schema's own
// example, and the loader's complaint is compared with what the schema says. A new key needs no change here; a new
// list or map of objects needs an entry in that example.
#include <regex>
#include <set>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::catalog_schema_test {
namespace {

using Pointer = Json::json_pointer;
using Words = std::set<std::string>;

const Json& whole_schema() {
  static const Json schema = Json::parse(source_file("docs/catalog.schema.json"));
  return schema;
}

const Json& followed(const Json& schema) {
  return schema.contains("$ref") ? whole_schema().at(Pointer(schema["$ref"].get<std::string>().substr(1))) : schema;
}

const Json& example() { return whole_schema().at("examples").at(0); }

std::string problem_with(const Pointer& place, const Json& value) {
  Json catalog = example();
  catalog[place] = value;
  return catalog_problem(catalog.dump());
}

std::string problem_without(const Pointer& place) {
  Json catalog = example();
  if (catalog.contains(place)) catalog[place.parent_pointer()].erase(place.back());
  return catalog_problem(catalog.dump());
}

// The list that follows `lead` in a complaint.
Words listed_after(const std::string& lead, const std::string& problem) {
  REQUIRE(mentions(problem, lead));
  std::string list = problem.substr(problem.find(lead) + lead.size()) + ", ";
  Words words;
  for (std::size_t end = 0; (end = list.find(", ")) != std::string::npos; list.erase(0, end + 2))
    words.insert(list.substr(0, end));
  return words;
}

// Any type after the first is one that the loader reads as the first, such as a number as text.
std::string type_of(const Json& schema) { return schema.at("type").is_array() ? schema["type"][0] : schema["type"]; }

std::string type_wanted_at(const Pointer& place) {
  const std::string problem = problem_with(place, "zzzzzzzz");
  for (const auto& [complaint, type] : std::map<std::string, std::string>{{"`key: value` pairs", "object"},
                                                                          {"must be a list", "array"},
                                                                          {"must be true or false", "boolean"},
                                                                          {"whole number from", "integer"},
                                                                          {"must be a number above", "number"}}) {
    if (mentions(problem, complaint)) return type;
  }
  return mentions(problem_with(place, Json::array()), "must be text") ? "string" : "none";
}

void compare_keys(const Json& schema, const Pointer& place) {
  CHECK(schema.at("additionalProperties") == false);
  const Words required = schema.value("required", Words());
  Words keys;
  for (const auto& property : schema["properties"].items()) {
    CAPTURE(property.key());
    keys.insert(property.key());
    CHECK(followed(property.value()).contains("description"));
    CHECK(mentions(problem_without(place / property.key()), "is required") == required.contains(property.key()));
  }
  CHECK(keys == listed_after("the keys here are ", problem_with(place / "zzzzzzzz", 1)));
}

void compare_choices(const Json& choices, const Pointer& place) {
  for (const Json& choice : choices) CHECK(problem_with(place, choice).empty());
  if (place == Pointer("/version")) {
    CHECK(!problem_with(place, choices[0].get<int>() + 1).empty());
    return;
  }
  for (const std::string& known : listed_after("is one of ", problem_with(place, "zzzzzzzz")))
    CHECK(choices.get<Words>().contains(known));
}

void compare_pattern(const std::regex& pattern, const Pointer& place) {
  std::vector<std::string> texts{"", "a", "_A1", "1a", "a.b", "a-b", "a b", "$A", "a://b"};
  texts.insert(texts.end(), {std::string(64, 'a'), std::string(65, 'a')});
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK(std::regex_search(text, pattern) == problem_with(place, text).empty());
  }
}

void compare_type(const Json& schema, const Pointer& place) {
  if (schema.contains("enum")) return compare_choices(schema["enum"], place);
  // A parameter's bounds and values have the type that the parameter has.
  if (!schema.contains("type")) {
    CHECK(problem_with(place, 1).empty());
    return;
  }
  const std::string type = type_of(schema);
  CHECK(type == type_wanted_at(place));
  if (type == "integer") {
    const std::string range = "from " + schema.at("minimum").dump() + " to " + schema.at("maximum").dump() + ',';
    CHECK(mentions(problem_with(place, "zzzzzzzz"), range));
  } else if (type == "number") {
    CHECK(mentions(problem_with(place, "zzzzzzzz"), "above " + schema.at("exclusiveMinimum").dump() + ','));
  }
}

void compare(const Json& schema, const Pointer& place) {
  CAPTURE(place.to_string());
  compare_type(schema, place);
  if (schema.contains("default")) CHECK(problem_with(place, schema["default"]).empty());
  if (schema.contains("pattern")) compare_pattern(std::regex(schema["pattern"].get<std::string>()), place);
  if (schema.contains("items")) compare(schema["items"], place / 0);
  if (schema.contains("properties")) {
    compare_keys(schema, place);
    for (const auto& property : schema["properties"].items())
      compare(followed(property.value()), place / property.key());
  } else if (schema.contains("additionalProperties")) {
    compare(schema["additionalProperties"], place / example().at(place).begin().key());
  }
}

TEST_CASE("The JSON Schema has the loader's keys, types, bounds and required keys", "[catalog][schema]") {
  REQUIRE(catalog_problem(example().dump()).empty());
  compare(whole_schema(), Pointer());
}

}  // namespace
}  // namespace test::catalog_schema_test
