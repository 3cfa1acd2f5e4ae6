// The sections whose entries become tools: queries and actions.

#include <fmt/core.h>

#include "base/text.h"
#include "policy/catalog/confirmation.h"
#include "policy/load/catalog_sections.h"
#include "policy/resolve/statement.h"

namespace policy {
namespace {

using base::Error;
using base::Yaml;

constexpr std::size_t longest_name = 64;

// tenant_id, tenantId and TENANT all come to "tenant".
std::string stem_of(std::string_view name) {
  std::string stem = base::ascii_lower(name.substr(name.rfind('.') + 1));
  std::erase_if(stem, [](char c) { return c == '_' || c == '-'; });
  if (stem.size() > 2 && stem.ends_with("id")) stem.resize(stem.size() - 2);
  return stem;
}

bool would_carry_tenant(const std::string& name, const Catalog& catalog) {
  if (!catalog.tenant) return false;
  const std::string stem = stem_of(name);
  return stem != "id" && base::is_any_of(stem, {"tenant", stem_of(catalog.tenant->setting),
                                                stem_of(catalog.tenant->env), stem_of(catalog.tenant->claim.back())});
}

std::string read_value(const Yaml& value, const Parameter& parameter) {
  std::optional<std::string> accepted = parameter.accept(value.text());
  if (!value || !accepted) value.fail(fmt::format("a value of {} must be {}", parameter.name, parameter.expectation()));
  return std::move(*accepted);
}

std::string read_bound(const Yaml& bound, const Parameter& parameter) {
  if (!bound) return {};
  if (!parameter.type->is_number()) bound.fail(fmt::format("only a number can have a {}", bound.key()));
  return read_value(bound, parameter);
}

Parameter read_parameter(const Yaml& entry, const Catalog& catalog) {
  entry.expect_keys({"name", "type", "description", "required", "default", "enum", "minimum", "maximum"});
  Parameter parameter{.name = entry.required("name").text(),
                      .type = find_parameter_type(base::ascii_lower(entry.required("type").text())),
                      .description = entry["description"].text()};
  if (!is_word(parameter.name, ".-") || parameter.name.size() > longest_name) {
    entry["name"].fail(
        fmt::format("a parameter's name has up to {} of A-Z, a-z, 0-9, _, . and -, a letter first", longest_name));
  }
  if (would_carry_tenant(parameter.name, catalog)) {
    entry["name"].fail(fmt::format(
        "{} would let the model choose the tenant. Remove it: row-level security supplies the tenant", parameter.name));
  }
  if (parameter.type == nullptr) {
    const std::string meant = base::nearest(entry["type"].text(), parameter_type_names());
    entry["type"].fail(fmt::format("a parameter's type is one of {}{}", base::join(parameter_type_names()),
                                   meant.empty() ? "" : "; did you mean " + meant + "?"));
  }
  // Each is read under the rules before it, so a default that breaks a bound is found here.
  parameter.minimum = read_bound(entry["minimum"], parameter);
  parameter.maximum = read_bound(entry["maximum"], parameter);
  std::vector<std::string> choices;
  for (const Yaml& choice : entry["enum"].items()) choices.push_back(read_value(choice, parameter));
  parameter.choices = std::move(choices);
  if (entry["default"]) parameter.default_value = read_value(entry["default"], parameter);
  parameter.required = entry["required"] ? entry["required"].boolean() : !parameter.default_value;
  if (parameter.required && parameter.default_value)
    entry["required"].fail("a parameter with a default cannot be required");
  return parameter;
}

std::vector<Parameter> read_parameters(const Yaml& list, const Catalog& catalog) {
  std::vector<Parameter> parameters;
  for (const Yaml& entry : list.items()) {
    Parameter parameter = read_parameter(entry, catalog);
    if (std::ranges::find(parameters, parameter.name, &Parameter::name) != parameters.end()) {
      entry.fail(fmt::format("there are two parameters named {}", parameter.name));
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

// As much of validation as needs no database. The rest happens on each call.
std::set<int> parameters_used_by(const Yaml& sql, const Catalog& catalog) {
  try {
    return Statement(std::make_shared<ParseTree>(sql.text(), catalog.limits.max_sql_bytes), catalog).parameters;
  } catch (const Error& error) {
    sql.fail(fmt::format("{}: {} {}", name_of(error.code), error.message, error.hint));
  }
}

std::string read_tool_name(const Yaml& value, const std::vector<NamedQuery>& earlier) {
  const std::string& name = value.text();
  if (name.empty() || name.size() > longest_name || !is_word('_' + name, ".-")) {
    value.fail(fmt::format("a tool's name has 1 to {} of A-Z, a-z, 0-9, _, . and -", longest_name));
  }
  if (base::is_any_of(name, {"list_views", "describe_view", "run_select"}) ||
      std::ranges::find(earlier, name, &NamedQuery::name) != earlier.end()) {
    value.fail(fmt::format("there is already a tool named {}", name));
  }
  return name;
}

Action read_action(const Yaml& entry, const Catalog& catalog) {
  entry.expect_keys({"name", "description", "parameters", "preview", "confirm", "function"});
  const Yaml& preview = entry.required("preview");
  Action action{read_tool_name(entry.required("name"), catalog.queries),
                entry["description"].text(),
                read_parameters(entry["parameters"], catalog),
                preview.text(),
                entry.required("confirm").text(),
                read_qualified(entry.required("function"))};
  if (std::ranges::find(action.parameters, "idempotency_key", &Parameter::name) != action.parameters.end()) {
    entry["parameters"].fail("every action takes idempotency_key by itself; do not list it");
  }
  for (const int number : parameters_used_by(preview, catalog)) {
    if (number < 1 || static_cast<std::size_t>(number) > action.parameters.size()) {
      preview.fail(fmt::format("the SQL uses ${}, for which there is no parameter", number));
    }
  }
  if (action.confirm.empty() || !columns_in_prompt(action.confirm)) {
    entry["confirm"].fail(
        "\"confirm\" is the approval prompt, with the preview's columns in braces: Cancel order {id}?");
  }
  if (base::contains(catalog.allow.functions, action.function)) {
    entry["function"].fail("an action's function cannot be under allow, where any SELECT could call it");
  }
  return action;
}

}  // namespace

std::vector<Action> read_actions(const Yaml& list, const Catalog& catalog) {
  std::vector<Action> actions;
  for (const Yaml& entry : list.items()) {
    Action action = read_action(entry, catalog);
    if (std::ranges::find(actions, action.name, &Action::name) != actions.end()) {
      entry["name"].fail(fmt::format("there is already a tool named {}", action.name));
    }
    actions.push_back(std::move(action));
  }
  return actions;
}

ActionSettings read_action_connection(const Yaml& section) {
  section.expect_keys({"url_env", "state_key_env", "ledger", "confirm_timeout_ms"});
  ActionSettings settings;
  settings.url_env = read_variable(section["url_env"], settings.url_env);
  settings.state_key_env = read_variable(section["state_key_env"], settings.state_key_env);
  if (section["ledger"]) settings.ledger = read_qualified(section["ledger"]);
  if (const Yaml& timeout = section["confirm_timeout_ms"]) {
    settings.confirm_timeout = std::chrono::milliseconds(timeout.integer(100, 3'600'000));
  }
  return settings;
}

std::vector<NamedQuery> read_queries(const Yaml& list, const Catalog& catalog) {
  std::vector<NamedQuery> queries;
  for (const Yaml& entry : list.items()) {
    entry.expect_keys({"name", "description", "parameters", "sql"});
    const Yaml& sql = entry.required("sql");
    NamedQuery query{read_tool_name(entry.required("name"), queries), entry["description"].text(),
                     read_parameters(entry["parameters"], catalog), sql.text()};
    std::set<int> used = parameters_used_by(sql, catalog);
    for (std::size_t i = 0; i < query.parameters.size(); ++i) {
      if (used.erase(static_cast<int>(i + 1)) > 0) continue;
      entry["parameters"].items()[i].fail(
          fmt::format("the parameter {} is ${}, which the SQL does not use", query.parameters[i].name, i + 1));
    }
    if (!used.empty()) sql.fail(fmt::format("the SQL uses ${}, for which there is no parameter", *used.begin()));
    queries.push_back(std::move(query));
  }
  return queries;
}

}  // namespace policy
