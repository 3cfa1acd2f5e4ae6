#include "policy/resolve/column_name.h"

#include <unordered_map>

#include "base/text.h"

namespace policy {
namespace {

struct Guess {
  std::string name = "?column?";
  bool is_firm = false;  // A cast or CASE around a name that is not firm replaces it.
};

Guess firm(std::string_view name) { return {std::string(name), true}; }

// "IS_LEAST" gives "least", and "SVFOP_CURRENT_TIME_N" gives "current_time".
Guess keyword_in(std::string_view op) {
  if (op.ends_with("_N")) op.remove_suffix(2);
  return firm(base::ascii_lower(op.substr(op.find('_') + 1)));
}

const Node* last_string(const Node& list) {
  const Node* last = nullptr;
  for (const Node& item : list) {
    if (item.is("String")) last = &item;
  }
  return last;
}

Guess guess(const Node& node, const Resolution& resolution) {
  static const std::unordered_map<std::string_view, std::string_view> fixed{
      {"A_ArrayExpr", "array"},
      {"CoalesceExpr", "coalesce"},
      {"GroupingFunc", "grouping"},
      {"RowExpr", "row"},
      {"JsonArrayAgg", "json_arrayagg"},
      {"JsonArrayConstructor", "json_array"},
      {"JsonArrayQueryConstructor", "json_array"},
      {"JsonObjectAgg", "json_objectagg"},
      {"JsonObjectConstructor", "json_object"},
      {"JsonParseExpr", "json"},
      {"JsonScalarExpr", "json_scalar"},
      {"JsonSerializeExpr", "json_serialize"},
  };
  if (node.is("ColumnRef") || node.is("A_Indirection")) {
    const Node* last = last_string(node.is("ColumnRef") ? node["fields"] : node["indirection"]);
    return last != nullptr ? firm(last->string()) : guess(node["arg"], resolution);
  }
  if (node.is("FuncCall")) return firm(node["funcname"].last_name());
  if (node.is("CollateClause")) return guess(node["arg"], resolution);
  if (node.is("TypeCast")) {
    Guess inner = guess(node["arg"], resolution);
    return inner.is_firm ? inner : Guess{std::string(node["typeName"]["names"].last_name())};
  }
  if (node.is("CaseExpr")) {
    Guess otherwise = guess(node["defresult"], resolution);
    return otherwise.is_firm ? otherwise : Guess{"case"};
  }
  if (node.is("SubLink")) {
    const std::string_view type = node["subLinkType"].text();
    if (type == "EXISTS_SUBLINK") return firm("exists");
    if (type == "ARRAY_SUBLINK") return firm("array");
    if (type != "EXPR_SUBLINK") return {};
    const Query& query = resolution.query_of(node["subselect"]);
    if (query.has_unknown_outputs) return firm("");
    return firm(query.outputs.empty() ? "?column?" : query.outputs[0].name);
  }
  if (node.is("A_Expr") && node["kind"].text() == "AEXPR_NULLIF") return firm("nullif");
  if (node.is("MinMaxExpr") || node.is("SQLValueFunction")) return keyword_in(node["op"].text());
  if (node.is("JsonFuncExpr"))
    return firm(base::ascii_lower(node["op"].text().substr(0, node["op"].text().rfind('_'))));
  const auto found = fixed.find(node.kind());
  return found == fixed.end() ? Guess{} : firm(found->second);
}

}  // namespace

std::string column_name(const Node& expression, const Resolution& resolution) {
  return guess(expression, resolution).name;
}

}  // namespace policy
