#include "server/service/tool_schemas.h"

#include "base/json.h"
#include "server/service/arguments.h"

namespace service {
namespace {

using base::Json;

using Kind = policy::ParameterType::Kind;

Json of_type(const char* type) { return {{"type", type}}; }
Json array_of(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }

Json object_with(Json properties, const std::vector<std::string>& required) {
  Json schema{{"type", "object"}, {"properties", std::move(properties)}};
  base::set_unless_empty(schema, "required", required);
  return schema;
}

Json strings(std::initializer_list<const char*> names) {
  Json properties = Json::object();
  for (const char* name : names) properties[name] = of_type("string");
  return properties;
}

const char* json_type(const policy::ParameterType& type) {
  if (type.kind == Kind::integer) return "integer";
  if (type.kind == Kind::decimal) return "number";
  return type.kind == Kind::boolean ? "boolean" : "string";
}

Json json_value(const std::string& text, const policy::ParameterType& type) {
  if (type.kind == Kind::integer) return std::stoll(text);
  if (type.kind == Kind::decimal) return std::strtod(text.c_str(), nullptr);
  return type.kind == Kind::boolean ? Json(text == "true") : Json(text);
}

Json property_of(const policy::Parameter& parameter) {
  const policy::ParameterType& type = *parameter.type;
  Json property = &type == &list_of_texts ? array_of(of_type("string")) : of_type(json_type(type));
  const bool is_string = property["type"] == "string";
  // What the schema's keywords cannot say is said in words.
  std::string description = parameter.description;
  if (parameter.choices.empty() ? is_string && type.kind != Kind::text : !is_string) {
    description += (description.empty() ? "Give " : " Give ") + parameter.expectation() + '.';
  }
  base::set_unless_empty(property, "description", description);
  if (is_string) base::set_unless_empty(property, "enum", parameter.choices);
  if (!parameter.minimum.empty()) property["minimum"] = json_value(parameter.minimum, type);
  if (!parameter.maximum.empty()) property["maximum"] = json_value(parameter.maximum, type);
  if (parameter.default_value) property["default"] = json_value(*parameter.default_value, type);
  return property;
}

Json warnings_schema() { return array_of(object_with(strings({"code", "message"}), {})); }

Json rows_properties(const std::vector<const policy::Catalog*>& catalogs) {
  const auto has_arrays = [](const policy::Catalog* catalog) { return catalog->results.rows_as_arrays; };
  Json row = Json::object();  // Either, where the databases differ.
  if (std::ranges::all_of(catalogs, has_arrays)) row = array_of(Json::object());
  if (std::ranges::none_of(catalogs, has_arrays)) row = of_type("object");
  return {{"status", of_type("string")},
          {"row_count", of_type("integer")},
          {"truncated", of_type("boolean")},
          {"warnings", warnings_schema()},
          {"columns", array_of(object_with(strings({"name", "type"}), {}))},
          {"rows", array_of(std::move(row))}};
}

}  // namespace

std::string input_schema(const std::vector<policy::Parameter>& parameters) {
  Json properties = Json::object();
  std::vector<std::string> required;
  for (const policy::Parameter& parameter : parameters) {
    properties[parameter.name] = property_of(parameter);
    if (parameter.required) required.push_back(parameter.name);
  }
  return base::compact(object_with(std::move(properties), required));
}

std::string views_schema(bool with_databases) {
  Json properties = strings({"status", "next_cursor"});
  Json view = strings({"name", "description", "grain"});
  if (with_databases) view["database"] = of_type("string");
  for (const char* list : {"matches", "columns"}) view[list] = array_of(of_type("string"));
  properties["views"] = array_of(object_with(std::move(view), {"name"}));
  return base::compact(object_with(std::move(properties), {"status", "views"}));
}

std::string description_schema() {
  Json column = strings({"name", "type", "description"});
  column["values"] = array_of(of_type("string"));
  for (const char* flag : {"nullable", "indexed"}) column[flag] = of_type("boolean");
  Json properties = strings({"status", "name", "description", "grain"});
  properties["estimated_rows"] = of_type("integer");
  properties["key"] = array_of(of_type("string"));
  properties["columns"] = array_of(object_with(std::move(column), {"name", "type"}));
  properties["joins"] = array_of(object_with(strings({"view", "cardinality", "on"}), {}));
  properties["examples"] = array_of(object_with(strings({"question", "sql"}), {}));
  return base::compact(object_with(std::move(properties), {"status", "name", "columns"}));
}

std::string action_schema() {
  return base::compact(object_with({{"status", of_type("string")},
                                    {"replayed", of_type("boolean")},
                                    {"truncated", of_type("boolean")},
                                    {"warnings", warnings_schema()},
                                    {"result", Json::object()}},
                                   {"status", "replayed", "result"}));
}

std::string rows_schema(const std::vector<const policy::Catalog*>& catalogs) {
  return base::compact(object_with(rows_properties(catalogs), {"status", "row_count", "truncated", "columns", "rows"}));
}

std::string rows_or_plan_schema(const std::vector<const policy::Catalog*>& catalogs) {
  Json properties = rows_properties(catalogs);
  for (const char* figure : {"cost", "max_cost"}) properties[figure] = of_type("number");
  properties["plan"] = array_of(of_type("string"));
  return base::compact(object_with(std::move(properties), {"status"}));
}

}  // namespace service
