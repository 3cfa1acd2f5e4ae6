#include "policy/rewrite/harmless.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/validate/builtins.h"

namespace policy {
namespace {

// Types that can be compared within one family with no cast that could fail. Empty for any other.
std::string_view family_of(const ColumnFacts& column) {
  const std::string_view type = column.base_type;
  if (base::is_any_of(type, {"smallint", "integer", "bigint", "numeric"})) return "number";
  if (base::is_any_of(type, {"real", "double precision"})) return "float";
  if (base::is_any_of(type, {"text", "character varying", "character"})) return "text";
  if (base::is_any_of(type, {"date", "timestamp without time zone", "timestamp with time zone"})) return "moment";
  const bool is_enum = !column.enum_values.empty() && !type.ends_with("[]");
  const bool is_citext = type.ends_with(".citext") && !column.extensions.empty();
  return is_enum || is_citext || base::is_any_of(type, {"boolean", "uuid", "bytea", "inet"}) ? type : "";
}

// No float, since a numeric column would be cast to it, and can overflow.
bool is_harmless_type(const Node& type) {
  static const base::WordList types(
      "bool date int2 int4 int8 interval numeric text timestamp timestamptz uuid varchar");
  return !type["typmods"] && !type["setof"] && is_builtin(name_in(type["names"]), types);
}

bool is_harmless_call(const Node& call) {
  static const base::WordList functions("date_trunc lower make_date now upper");
  const auto is_plain_part = [](const Node& field) {
    return base::is_any_of(field.key(), {"funcname", "args", "funcformat", "location"});
  };
  return is_builtin(name_in(call["funcname"]), functions) && std::ranges::all_of(call, is_plain_part);
}

const Node& operands_on_the_right(const Node& comparison) { return comparison["rexpr"]["items"]; }

}  // namespace

bool has_only_comparisons(const ColumnFacts& column) {
  return base::is_any_of(family_of(column), {"number", "float", "moment", "boolean", "uuid"});
}

const Column* view_column_behind(const Column* column, const Resolution& resolution) {
  while (column != nullptr && column->facts == nullptr) {
    const Query* query = column->source->query;
    if (query == nullptr || query->has_unknown_outputs || column->position >= query->outputs.size()) return nullptr;
    const Output& output = query->outputs[column->position];
    column = output.expression != nullptr ? resolution.column_of(*output.expression) : output.column;
  }
  return column;
}

// A constant such as date_trunc('x', now()) can fail. If that happened only for some rows, it would tell of them. The
// planner evaluates it beforehand where one column alone is compared with it; anywhere else, no operand may fail.
bool Harmless::is_condition(const Node& node, bool is_nested) const {
  original_.deadline.check();
  if (node.is("BoolExpr")) {
    return std::ranges::all_of(node["args"], [&](const Node& part) { return is_condition(part, true); });
  }
  if (!node.is("A_Expr")) {
    const Node& operand = node.is("NullTest") || node.is("BooleanTest") ? node["arg"] : node;
    return is_literal(operand) || (is_plain(operand) && (!is_nested || cannot_fail(operand, false)));
  }
  const Pairs pairs = compared_by(node);
  const auto has_column_on_the_right = [](const auto& pair) { return pair.second->is("ColumnRef"); };
  const bool has_one_column =
      !node["lexpr"].is("RowExpr") && (pairs.size() == 1 || std::ranges::none_of(pairs, has_column_on_the_right));
  const bool is_planned = !is_nested && has_one_column;
  const bool is_list = node["kind"].text() == "AEXPR_IN";
  return !pairs.empty() && std::ranges::all_of(pairs, [&](const auto& pair) {
    return is_pair(*pair.first, *pair.second) &&
           (is_planned || (cannot_fail(*pair.first, is_list) && cannot_fail(*pair.second, is_list)));
  });
}

// Of an operand of a harmless pair. The items of a list are cast to one type, which can fail for a date.
bool Harmless::cannot_fail(const Node& operand, bool is_in_list) const {
  const Resolution& resolution = original_.resolution;
  if (operand.is("ColumnRef")) return is_stored(view_column_behind(resolution.column_of(operand), resolution));
  if (operand.is("TypeCast")) return !is_in_list && operand["arg"]["sval"];
  if (operand.is("A_ArrayExpr")) {
    return std::ranges::all_of(operand["elements"], [&](const Node& item) { return is_literal(item); });
  }
  return is_literal(operand) || is_aggregate_call(operand);
}

Harmless::Pairs Harmless::compared_by(const Node& node) const {
  const std::string_view kind = node["kind"].text();
  const Node& left = node["lexpr"];
  const Node& right = node["rexpr"];
  const bool is_between = base::is_any_of(kind, {"AEXPR_BETWEEN", "AEXPR_NOT_BETWEEN"});
  Pairs pairs;
  if (!is_builtin_operator(node, {"=", "<>", "<", ">", "<=", ">=", "BETWEEN", "NOT BETWEEN"})) return pairs;
  if (is_between || kind == "AEXPR_IN") {
    for (const Node& item : operands_on_the_right(node)) pairs.emplace_back(&left, &item);
  } else if (kind == "AEXPR_OP" && left.is("RowExpr") && right.is("RowExpr")) {
    if (left["args"].size() != right["args"].size()) return pairs;
    for (std::size_t i = 0; i < left["args"].size(); ++i) pairs.emplace_back(&left["args"].at(i), &right["args"].at(i));
  } else if (kind == "AEXPR_OP" || (kind == "AEXPR_OP_ANY" && is_constant(right))) {
    pairs.emplace_back(&left, &right);
  }
  return pairs;
}

bool Harmless::is_pair(const Node& a, const Node& b) const {
  if (a.is("ColumnRef") && b.is("ColumnRef")) {
    return is_pair(original_.resolution.column_of(a), original_.resolution.column_of(b));
  }
  // An aggregate has its value only after the rows were filtered.
  const auto is_known = [&](const Node& operand) {
    return is_plain(operand) || (is_aggregate_call(operand) && !operand["over"]);
  };
  return (is_known(a) && is_constant(b)) || (is_constant(a) && is_known(b)) || (is_literal(a) && is_literal(b));
}

bool Harmless::is_pair(const Column* a, const Column* b) const {
  a = view_column_behind(a, original_.resolution);
  b = view_column_behind(b, original_.resolution);
  if (!is_stored(a) || !is_stored(b) || family_of(*a->facts) != family_of(*b->facts)) return false;
  // Comparing texts of two collations fails.
  return has_only_comparisons(*a->facts) || !a->facts->has_own_collation || !b->facts->has_own_collation;
}

// A column of a view in the database may be any expression, unless a fence has computed it.
bool Harmless::is_stored(const Column* column) const {
  if (column == nullptr) return false;
  const View& view = *column->source->view;
  return view.mask_on(column->facts->name) == nullptr && !family_of(*column->facts).empty() &&
         (view.filters_rows() || !original_.database.views.at(&view)->is_plain_view);
}

bool Harmless::is_plain(const Node& operand) const {
  const Column* column = view_column_behind(original_.resolution.column_of(operand), original_.resolution);
  return column != nullptr && column->source->view->mask_on(column->facts->name) == nullptr &&
         !family_of(*column->facts).empty();
}

bool Harmless::is_builtin_operator(const Node& expression, std::initializer_list<std::string_view> symbols) const {
  const Node& name = expression["name"];
  if (name.size() != 1 || !base::is_any_of(name.last_name(), symbols)) return false;
  // The catalog can allow a user's own overload.
  const bool is_between = name.last_name().ends_with("BETWEEN");
  return std::ranges::none_of(original_.catalog.allow.operators, [&](const Name& allowed) {
    return is_between ? base::is_any_of(allowed.name, {"<", ">", "<=", ">="}) : allowed.name == name.last_name();
  });
}

bool Harmless::is_literal(const Node& node) const {
  if (node.is("A_Const")) return !literal(node).empty();
  if (!node.is("ParamRef")) return false;
  const ParameterType& type = *original_.parameters.at(static_cast<std::size_t>(node["number"].number() - 1)).type;
  return type.kind != ParameterType::Kind::decimal || type.name == "numeric";
}

// The planner does not evaluate a cast of one array to another.
bool Harmless::is_constant(const Node& node) const {
  if (node.is("TypeCast") && node["typeName"]["arrayBounds"]) {
    const Node& items = node["arg"];
    return is_harmless_type(node["typeName"]) && (items.is("A_Const") || items.is("A_ArrayExpr")) && is_constant(items);
  }
  if (!node.is("A_ArrayExpr")) return is_scalar_constant(node);
  return std::ranges::all_of(node["elements"], [&](const Node& item) { return is_scalar_constant(item); });
}

bool Harmless::is_scalar_constant(const Node& node) const {
  if (node.is("TypeCast")) {
    return is_harmless_type(node["typeName"]) && !node["typeName"]["arrayBounds"] && is_scalar_constant(node["arg"]);
  }
  if (node.is("FuncCall")) {
    return is_harmless_call(node) &&
           std::ranges::all_of(node["args"], [&](const Node& item) { return is_scalar_constant(item); });
  }
  if (node.is("SQLValueFunction")) {
    return base::is_any_of(node["op"].text(),
                           {"SVFOP_CURRENT_DATE", "SVFOP_CURRENT_TIMESTAMP", "SVFOP_LOCALTIMESTAMP"});
  }
  if (!node.is("A_Expr")) return is_literal(node);
  return node["kind"].text() == "AEXPR_OP" && is_builtin_operator(node, {"+", "-", "*"}) &&
         is_scalar_constant(node["lexpr"]) && is_scalar_constant(node["rexpr"]);
}

bool Harmless::needs_row_of(const Node& condition, const Source& source) const {
  const auto is_its = [&](const Node& operand) {
    const Column* column = original_.resolution.column_of(operand);
    return column != nullptr && column->source == &source;
  };
  if (condition.is("BoolExpr")) {
    if (condition["boolop"].text() == "NOT_EXPR") return false;
    return std::ranges::all_of(condition["args"], [&](const Node& part) { return needs_row_of(part, source); });
  }
  if (!condition.is("A_Expr")) return is_its(condition);
  return std::ranges::all_of(compared_by(condition),
                             [&](const auto& pair) { return is_its(*pair.first) || is_its(*pair.second); });
}

// Empty if it cannot be told.
std::string Harmless::literal(const Node& constant) const {
  if (constant["isnull"]) return "NULL";
  if (constant["boolval"]) return constant["boolval"]["boolval"] ? "true" : "false";
  if (constant["sval"]) return quote_literal(constant["sval"].string());
  if (constant["fval"]) return std::string(constant["fval"]["fval"].text());
  if (!constant["ival"] || constant.location() < 0) return {};
  if (constant["ival"]["ival"]) return std::string(constant["ival"]["ival"].text());
  // The parser leaves out the value of an integer that is not positive.
  const std::string_view text =
      std::string_view(original_.statement.tree->sql()).substr(static_cast<std::size_t>(constant.location()));
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", sign), text.size());
  return end > sign ? std::string(text.substr(0, end)) : "";
}

void Harmless::write(const Node& node, const Spell& spell, SplicedSql& sql) const {
  const auto write_within = [&](const std::string& before, const Node& items, std::string_view separator,
                                const char* after) {
    sql.add(before, node);
    write_list(items, separator, spell, sql);
    sql.add(after, node);
  };
  if (node.is("ColumnRef")) {
    sql.add(spell(node), node);
  } else if (node.is("A_Const")) {
    sql.add(literal(node), node);
  } else if (node.is("ParamRef")) {
    sql.add(fmt::format("${}", node["number"].number()), node);
  } else if (node.is("SQLValueFunction")) {
    sql.add(node["op"].text().substr(std::string_view("SVFOP_").size()), node);
  } else if (node.is("TypeCast")) {
    const Node& type = node["typeName"];
    sql.add("(", node["arg"]);
    write(node["arg"], spell, sql);
    sql.add(fmt::format(")::pg_catalog.{}{}", type["names"].last_name(), type["arrayBounds"] ? "[]" : ""),
            node.location() < 0 ? type : node);
  } else if (node.is("FuncCall")) {
    write_within(quote_name(name_in(node["funcname"])) + '(', node["args"], ", ", ")");
  } else if (node.is("A_ArrayExpr")) {
    write_within("ARRAY[", node["elements"], ", ", "]");
  } else if (node.is("RowExpr")) {
    write_within("ROW(", node["args"], ", ", ")");
  } else if (node.is("BoolExpr")) {
    write_within("(", node["args"], node["boolop"].text() == "OR_EXPR" ? " OR " : " AND ", ")");
  } else {
    write_operator(node, spell, sql);
  }
}

void Harmless::write_list(const Node& items, std::string_view separator, const Spell& spell, SplicedSql& sql) const {
  for (const Node& item : items) {
    if (&item != items.begin()) sql.add(separator, item);
    write(item, spell, sql);
  }
}

void Harmless::write_operator(const Node& node, const Spell& spell, SplicedSql& sql) const {
  const std::string_view kind = node["kind"].text();
  const std::string_view symbol = node["name"].last_name();
  sql.add("(", node);
  write(node["lexpr"], spell, sql);
  if (kind == "AEXPR_IN") {
    sql.add(symbol == "=" ? " IN (" : " NOT IN (", node);
    write_list(operands_on_the_right(node), ", ", spell, sql);
    sql.add(")", node);
  } else if (symbol.ends_with("BETWEEN")) {
    sql.add(fmt::format(" {} ", symbol), node);
    write_list(operands_on_the_right(node), " AND ", spell, sql);
  } else {
    sql.add(fmt::format(" {} {}(", symbol, kind == "AEXPR_OP_ANY" ? "ANY " : ""), node);
    write(node["rexpr"], spell, sql);
    sql.add(")", node);
  }
  sql.add(")", node);
}

}  // namespace policy
