#include "server/service/arguments.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"

namespace service {
namespace {

using base::Code;
using policy::Parameter;
using Kind = policy::ParameterType::Kind;

// The JSON parser has read it as a double. With more digits than a double is sure to keep, it may have changed.
bool may_have_been_rounded(double number) {
  return std::stod(fmt::format("{:.15g}", number)) != number || std::abs(number) >= 0x1p53;
}

// Models also send a lone item, or the list as a string of JSON.
std::optional<std::string> as_list(const nlohmann::json& value) {
  const auto is_text = [](const nlohmann::json& item) { return item.is_string(); };
  if (value.is_array()) return std::ranges::all_of(value, is_text) ? std::optional(base::compact(value)) : std::nullopt;
  if (!value.is_string()) return std::nullopt;
  std::string text = value.get<std::string>();
  if (!text.starts_with('[')) return as_list(nlohmann::json::array({text}));
  nlohmann::json list;
  try {
    base::read_json(text, list, {.depth = 2, .values = text.size()});
  } catch (const base::JsonError&) {
    return std::nullopt;
  }
  return as_list(list);
}

std::optional<std::string> as_text(const nlohmann::json& value, const Parameter& parameter) {
  const policy::ParameterType& type = *parameter.type;
  if (&type == &list_of_texts) return as_list(value);
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float() && (type.kind == Kind::integer || type.name == "numeric") &&
      std::isnormal(value.get<double>()) && may_have_been_rounded(value.get<double>())) {
    throw base::Error(Code::invalid_argument,
                      fmt::format("The argument {} has too many digits for a JSON number.", parameter.name),
                      fmt::format("Send it as a string. It must be {}.", parameter.expectation()));
  }
  if (type.is_number() ? value.is_number() : type.kind == Kind::boolean && value.is_boolean())
    return base::compact(value);
  return std::nullopt;
}

void refuse_unknown(const std::vector<Parameter>& parameters, const nlohmann::json& arguments) {
  for (const auto& argument : arguments.items()) {
    if (std::ranges::find(parameters, argument.key(), &Parameter::name) != parameters.end()) continue;
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const Parameter& parameter : parameters) names.push_back(parameter.name);
    throw base::Error(Code::invalid_argument, fmt::format("There is no argument {}.", base::abbreviate(argument.key())),
                      names.empty() ? "This tool takes none." : fmt::format("This tool takes {}.", base::join(names)));
  }
}

}  // namespace

std::vector<std::string> items_of(const std::optional<std::string>& list) {
  return base::texts_in(list.value_or("[]"));
}

base::Error invalid_argument(const Parameter& parameter) {
  return {Code::invalid_argument, fmt::format("The argument {} must be {}.", parameter.name, parameter.expectation()),
          parameter.description};
}

database::Parameters read_arguments(const std::vector<Parameter>& parameters, const nlohmann::json& arguments) {
  refuse_unknown(parameters, arguments);
  database::Parameters values;
  for (const Parameter& parameter : parameters) {
    const auto given = arguments.find(parameter.name);
    // Clients send null or "" for what a model leaves out.
    if (given == arguments.end() || given->is_null() ||
        (!parameter.required && given->is_string() && given->get_ref<const std::string&>().empty())) {
      if (parameter.required) {
        throw base::Error(Code::invalid_argument, fmt::format("The argument {} is required.", parameter.name),
                          fmt::format("It must be {}. {}", parameter.expectation(), parameter.description));
      }
      values.push_back(parameter.default_value);
      continue;
    }
    const std::optional<std::string> text = as_text(*given, parameter);
    values.push_back(text ? parameter.accept(*text) : std::nullopt);
    if (!values.back()) throw invalid_argument(parameter);
  }
  return values;
}

}  // namespace service
