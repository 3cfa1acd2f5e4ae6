#include "policy/bind/types.h"

#include <array>
#include <map>

#include "base/text.h"
#include "policy/builtins/functions.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Kind = Expr::Kind;

constexpr std::string_view with_zone = "timestamp with time zone";
constexpr std::string_view without_zone = "timestamp without time zone";

// Empty unless both are exact numbers.
std::string_view wider_number(std::string_view a, std::string_view b) {
  static constexpr std::array<std::string_view, 4> by_width{"smallint", "integer", "bigint", "numeric"};
  const auto* wider = std::max(std::ranges::find(by_width, a), std::ranges::find(by_width, b));
  return wider != by_width.end() ? *wider : "";
}

std::string_view type_of_constant(const Node& constant) {
  if (constant["ival"]) return "integer";
  if (constant["boolval"]) return "boolean";
  // One of digits alone may be an integer of any width.
  return constant["fval"] && base::contains(constant["fval"]["fval"].text(), '.') ? "numeric" : "";
}

std::string_view type_of_operation(const Expr& operation) {
  if (!base::is_any_of(operation.name, {"+", "-", "*", "/", "%"})) return "";
  const std::string_view left = operation.first().type;
  const std::string_view right = operation.operands.back()->type;
  if (left == "date" && right == "date") return "integer";
  if (left == "date" && is_integer(right)) return left;
  return is_timestamp(left) && right == "interval" ? left : wider_number(left, right);
}

std::string_view type_of_call(const Expr& call) {
  const auto type_at = [&](std::size_t i) { return i < call.operands.size() ? call.operands[i]->type : ""; };
  if (call.name == "nullif") {
    const bool stays =
        type_at(0) == type_at(1) || call.second().is_untyped() || (is_integer(type_at(0)) && is_integer(type_at(1)));
    return stays ? type_at(0) : "";
  }
  if (!call.node->is("FuncCall")) return common_type(call.operands);
  const Name name = name_in((*call.node)["funcname"]);
  if (name.may_mean({"pg_catalog", "sum"}))
    return wider_number(type_at(0), type_at(0) == "bigint" ? "numeric" : "bigint");
  if (name.may_mean({"pg_catalog", "timezone"}) && is_timestamp(type_at(1)))
    return type_at(1) == with_zone ? without_zone : with_zone;
  const std::string_view result = function_named(name).result;
  // The default of lag(x, 1, 0.5) has a say in the type.
  if (result == Function::like_first) return call.operands.size() < 3 ? type_at(0) : "";
  if (result == Function::like_second) return is_timestamp(type_at(1)) && call.operands.size() < 3 ? type_at(1) : "";
  return result;
}

std::string_view type_of_choice(const Expr& choice) {
  if (choice.node == nullptr) return common_type(choice.operands);
  std::vector<const Expr*> results;
  for (std::size_t i = 1; i <= choice.operands.size(); i += 2)
    results.push_back(choice.operands[std::min(i, choice.operands.size() - 1)]);
  return common_type(results);
}

std::string_view type_of_keyword(std::string_view keyword) {
  if (keyword == "SVFOP_CURRENT_DATE") return "date";
  if (keyword.starts_with("SVFOP_LOCALTIMESTAMP")) return without_zone;
  return keyword.starts_with("SVFOP_CURRENT_TIMESTAMP") ? with_zone : "";
}

}  // namespace

std::string_view type_of(const Expr& expression) {
  if (expression.definition != nullptr) return expression.definition->type;
  static constexpr Node absent;
  const Node& node = expression.node != nullptr ? *expression.node : absent;
  switch (expression.kind) {
    case Kind::column:
      return expression.origin ? type_named(expression.origin.column->type->base_name) : "";
    case Kind::constant:
      return type_of_constant(node);
    case Kind::cast:
      return node["typeName"]["arrayBounds"] ? "array" : type_named(node["typeName"]["names"].last_name());
    case Kind::call:
      return expression.is_operator ? type_of_operation(expression) : type_of_call(expression);
    case Kind::comparison:
    case Kind::boolean:
      return "boolean";
    case Kind::choice:
      return type_of_choice(expression);
    default:
      return node.is("SQLValueFunction") ? type_of_keyword(node["op"].text()) : "";
  }
}

std::string_view common_type(std::span<const Expr* const> expressions) {
  std::optional<std::string_view> common;
  for (const Expr* each : expressions) {
    if (each->is_untyped()) continue;
    common = common.value_or(each->type) == each->type ? each->type : wider_number(*common, each->type);
  }
  return common.value_or("");
}

std::string_view type_named(std::string_view name) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"int2", "smallint"},           {"int4", "integer"},         {"int8", "bigint"},        {"float4", "real"},
      {"float8", "double precision"}, {"bool", "boolean"},         {"bpchar", "character"},   {"varchar", "text"},
      {"character varying", "text"},  {"timestamp", without_zone}, {"timestamptz", with_zone}};
  const auto found = spellings.find(name);
  return found != spellings.end() ? found->second : name;
}

bool is_integer(std::string_view type) { return base::is_any_of(type, {"smallint", "integer", "bigint"}); }

bool is_timestamp(std::string_view type) { return type == with_zone || type == without_zone; }

}  // namespace policy
