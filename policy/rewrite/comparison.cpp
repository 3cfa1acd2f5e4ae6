#include "policy/rewrite/comparison.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Form = Comparison::Form;

// No float, since a numeric column would be cast to it, and can overflow.
bool is_type_of_constants(const Node& type) {
  static const base::WordList types(
      "bool date int2 int4 int8 interval numeric text timestamp timestamptz uuid varchar");
  return !type["typmods"] && !type["setof"] && is_builtin(name_in(type["names"]), types);
}

bool is_call_for_constants(const Node& call) {
  static const base::WordList functions("date_trunc lower make_date now upper");
  const auto is_plain_part = [](const Node& field) {
    return base::is_any_of(field.key(), {"funcname", "args", "funcformat", "location"});
  };
  return is_builtin(name_in(call["funcname"]), functions) && std::ranges::all_of(call, is_plain_part);
}

bool is_one_column(const Node& node) { return node.is("ColumnRef") && !ends_in_star(node); }

bool is_sum_of_numbers(const Node& node) {
  return node.is("A_Expr") ? is_sum_of_numbers(node["lexpr"]) && is_sum_of_numbers(node["rexpr"])
                           : node.is("A_Const") && (node["ival"] || node["fval"]);
}

// Of a constant: PostgreSQL has its value before it plans the statement.
bool is_known_early(const Node& node) {
  return node.is("A_Const") || (node.is("TypeCast") && node["arg"]["sval"]) || is_sum_of_numbers(node);
}

// The planner takes one unknown bound to pass a third of all rows, and two a two-hundredth. Without a second, which
// every value meets, "since yesterday" would never use its index.
std::string opposite_bound(std::string_view symbol, const ColumnFacts& column) {
  const Family family = family_of(column);
  if (!base::is_any_of(symbol, {"<", "<=", ">", ">="}) || !column.storage.is_in_index) return "";
  const bool is_lower = symbol.starts_with('>');
  if (family == Family::moment) return is_lower ? " <= 'infinity'" : " >= '-infinity'";
  if (family == Family::integer) return is_lower ? " <= 9223372036854775807" : " >= '-9223372036854775808'::bigint";
  if (family == Family::numeric || family == Family::floating) return is_lower ? " <= 'NaN'" : " >= '-Infinity'";
  return "";
}

}  // namespace

// The planner carries on a subquery as it does a constant, so a key still reaches what it is joined to. NOT turns <>
// into =. A test of a boolean is no equality to the planner.
Constants constants_in(const Comparison& comparison, const View& view, const ColumnFacts& column,
                       const Protection& protection, bool may_be_equated) {
  if (constants_for(view, column, protection) == Constants::hidden) return Constants::hidden;
  const bool may_be_equality = comparison.form == Form::scalar && base::is_any_of(comparison.symbol, {"=", "<>"});
  if (!may_be_equated || !may_be_equality || family_of(column) == Family::boolean) return Constants::shown;
  if (!column.storage.is_partition_key) return is_key(view, column) ? Constants::hidden : Constants::in_a_list;
  // The planner then counts the condition twice, which is better than grouping a whole table.
  return protection.joins_groups && comparison.symbol == "=" ? Constants::in_a_list_and_hidden : Constants::in_a_list;
}

std::optional<Comparison> Comparisons::read(const Node& condition) const {
  original_.deadline.check();
  if (is_one_column(condition)) return Comparison{Form::is_true, &condition, &condition};
  if (condition["boolop"].text() == "NOT_EXPR" && is_one_column(condition["args"].at(0))) {
    return Comparison{
        .form = Form::is_true, .node = &condition, .column = &condition["args"].at(0), .is_negated = true};
  }
  if (condition.is("NullTest") && is_one_column(condition["arg"])) {
    return Comparison{.form = Form::is_null,
                      .node = &condition,
                      .column = &condition["arg"],
                      .is_negated = condition["nulltesttype"].text() == "IS_NOT_NULL"};
  }
  std::optional<Comparison> comparison = condition.is("A_Expr") ? read_operator(condition) : std::nullopt;
  if (!comparison || !is_one_column(*comparison->column)) return std::nullopt;
  const auto fits_its_place = [&](const Node* constant) {
    if (comparison->form == Form::any_of_array) return is_array_constant(*constant);
    return comparison->form == Form::in_list || comparison->form == Form::like ? is_literal(*constant)
                                                                               : is_constant(*constant);
  };
  return std::ranges::all_of(comparison->constants, fits_its_place) ? comparison : std::nullopt;
}

std::optional<Comparison> Comparisons::read_operator(const Node& node) const {
  const std::string_view kind = node["kind"].text();
  const std::string_view symbol = node["name"].last_name();
  const Node& left = node["lexpr"];
  const Node& right = node["rexpr"];
  if (is_builtin_operator(node, {"~~", "~~*", "!~~", "!~~*"}) && !kind.starts_with("AEXPR_OP_")) {
    return Comparison{Form::like, &node, &left, symbol, {&right}};
  }
  if (!is_builtin_operator(node, {"=", "<>", "<", ">", "<=", ">=", "BETWEEN", "NOT BETWEEN"})) return std::nullopt;
  std::vector<const Node*> items;
  for (const Node& item : right["items"]) items.push_back(&item);
  if (symbol.ends_with("BETWEEN")) return Comparison{Form::between, &node, &left, "", items, symbol != "BETWEEN"};
  if (kind == "AEXPR_IN" && items.size() > 1) return Comparison{Form::in_list, &node, &left, symbol, items};
  if (kind == "AEXPR_IN") return Comparison{Form::scalar, &node, &left, symbol, items};
  if (kind == "AEXPR_OP_ANY" && symbol == "=") return Comparison{Form::any_of_array, &node, &left, symbol, {&right}};
  if (kind != "AEXPR_OP") return std::nullopt;
  if (left.is("RowExpr") && right.is("RowExpr") && symbol != "<>") {
    const std::string_view bound = symbol == "=" ? "=" : symbol.starts_with('<') ? "<=" : ">=";
    return Comparison{Form::scalar, &node, &left["args"].at(0), bound, {&right["args"].at(0)}, false, false};
  }
  if (is_one_column(left)) return Comparison{Form::scalar, &node, &left, symbol, {&right}};
  return Comparison{Form::scalar, &node, &right, mirrored(symbol), {&left}};
}

std::optional<std::pair<const Node*, const Node*>> Comparisons::read_pair(const Node& condition,
                                                                          bool any_symbol) const {
  if (!condition.is("A_Expr") || condition["kind"].text() != "AEXPR_OP") return std::nullopt;
  if (!is_one_column(condition["lexpr"]) || !is_one_column(condition["rexpr"])) return std::nullopt;
  const bool compares = is_builtin_operator(condition, {"="}) ||
                        (any_symbol && is_builtin_operator(condition, {"<>", "<", ">", "<=", ">="}));
  return compares ? std::optional(std::pair(&condition["lexpr"], &condition["rexpr"])) : std::nullopt;
}

bool Comparisons::is_builtin_operator(const Node& expression, std::initializer_list<std::string_view> symbols) const {
  const Node& name = expression["name"];
  if (name.size() != 1 || !base::is_any_of(name.last_name(), symbols)) return false;
  // The catalog can allow a user's own overload, which a copy might reach though the caller's text does not.
  return std::ranges::none_of(original_.catalog.allow.operators, [&](const Name& allowed) {
    return allowed.name == name.last_name() || base::is_any_of(allowed.name, {"<", ">", "<=", ">="});
  });
}

const ParameterType& Comparisons::type_of_parameter(const Node& node) const {
  return *original_.parameters.at(static_cast<std::size_t>(node["number"].number() - 1)).type;
}

bool Comparisons::is_literal(const Node& node) const {
  if (node.is("A_Const")) return !literal_in(node).empty();
  return node.is("ParamRef") &&
         (type_of_parameter(node).kind != ParameterType::Kind::decimal || type_of_parameter(node).name == "numeric");
}

// It takes the type of what it is compared with.
bool Comparisons::is_untyped(const Node& node) const {
  if (node.is("ParamRef")) return type_of_parameter(node).kind == ParameterType::Kind::text;
  return node.is("A_Const") && (node["sval"] || node["isnull"]);
}

// The planner does not evaluate a cast of one array to another.
bool Comparisons::is_array_constant(const Node& node) const {
  if (node.is("TypeCast")) {
    return node["typeName"]["arrayBounds"] && is_type_of_constants(node["typeName"]) && !node["arg"].is("TypeCast") &&
           is_array_constant(node["arg"]);
  }
  if (!node.is("A_ArrayExpr")) return node.is("A_Const") && is_untyped(node);
  return node["elements"] && std::ranges::all_of(node["elements"], [&](const Node& item) { return is_constant(item); });
}

bool Comparisons::is_constant(const Node& node) const {
  if (node.is("TypeCast")) {
    return is_type_of_constants(node["typeName"]) && !node["typeName"]["arrayBounds"] && is_constant(node["arg"]);
  }
  if (node.is("FuncCall")) {
    return is_call_for_constants(node) &&
           std::ranges::all_of(node["args"], [&](const Node& item) { return is_constant(item); });
  }
  if (node.is("SQLValueFunction")) {
    return base::is_any_of(node["op"].text(),
                           {"SVFOP_CURRENT_DATE", "SVFOP_CURRENT_TIMESTAMP", "SVFOP_LOCALTIMESTAMP"});
  }
  if (!node.is("A_Expr")) return is_literal(node);
  return node["kind"].text() == "AEXPR_OP" && is_builtin_operator(node, {"+", "-", "*"}) &&
         is_constant(node["lexpr"]) && is_constant(node["rexpr"]);
}

bool Comparisons::suits(const Comparison& comparison, const ColumnFacts& column) const {
  const Family family = family_of(column);
  const auto is_text = [&](const Node* item) { return is_untyped(*item); };
  const auto is_number = [&](const Node* item) {
    return item->is("ParamRef") ? type_of_parameter(*item).is_number() : (*item)["ival"] || (*item)["fval"];
  };
  // Beside a text, a citext is compared as one, which would tell apart the rows that a view takes for equal.
  if (column.type->base_name.ends_with(".citext") && !std::ranges::all_of(comparison.constants, is_text)) return false;
  switch (comparison.form) {
    case Form::is_null:
      return column.type->shape.is_plain();
    case Form::is_true:
      return family == Family::boolean;
    case Form::like:
      return family == Family::text;
    case Form::any_of_array:
      return family != Family::none && family != Family::floating;
    case Form::in_list:
      // PostgreSQL gives the items of a list one type, by rules of its own.
      return family != Family::none && family != Family::floating &&
             (std::ranges::all_of(comparison.constants, is_text) ||
              std::ranges::all_of(comparison.constants, is_number));
    default:
      return family != Family::none;
  }
}

bool Comparisons::is_safe_as_written(const Comparison& comparison, const ColumnFacts& column) const {
  return family_of(column) != Family::floating && std::ranges::all_of(comparison.constants, [&](const Node* constant) {
           return is_known_early(*constant) || is_literal(*constant);
         });
}

// With the type that the comparison would give it, so that no cast is left for the time when rows are read. `constant`
// is null for all the items of a list.
SplicedSql Comparisons::operand(const Comparison& comparison, const Node* constant, const ColumnFacts& column,
                                Constants constants) const {
  const Node& first = constant != nullptr ? *constant : *comparison.constants.front();
  const bool is_array = comparison.form == Form::in_list || comparison.form == Form::any_of_array;
  SplicedSql sql;
  sql.add(constant != nullptr ? "(" : "ARRAY[", first);
  for (const Node* each : constant != nullptr ? std::vector{constant} : comparison.constants) {
    if (each != &first) sql.add(", ", *each);
    write_constant(*each, sql);
  }
  sql.add(constant != nullptr ? ")" : "]", first);
  if (is_untyped(first) && constants == Constants::hidden) {
    sql.add(comparison.form == Form::like ? "::text" : cast_to_type_of(column) + (is_array ? "[]" : ""), first);
  } else if (!is_untyped(first) && family_of(column) == Family::floating) {
    sql.add("::pg_catalog.float8", first);
  }
  return sql;
}

void Comparisons::write(const Comparison& comparison, const ColumnFacts& column, const std::string& spelling,
                        Constants constants, SplicedSql& sql) const {
  const Node& at = *comparison.node;
  if (constants == Constants::in_a_list_and_hidden) {
    write(comparison, column, spelling, Constants::in_a_list, sql.add("(", at));
    write(comparison, column, spelling, Constants::hidden, sql.add(" AND ", at));
    sql.add(")", at);
    return;
  }
  const bool hides = constants == Constants::hidden;
  std::vector<SplicedSql> computed;
  const auto value = [&](const Node* constant) {
    const SplicedSql typed = operand(comparison, constant, column, constants);
    const auto is_known = [&](const Node* each) {
      return (constant != nullptr && each != constant) || is_known_early(*each);
    };
    // A text parameter that is shown takes its type from the column, and is bound before anything is planned.
    const bool is_bound = !hides && is_untyped(*constant);
    if (!is_bound && !std::ranges::all_of(comparison.constants, is_known)) computed.push_back(typed);
    return hides ? SplicedSql().add("(SELECT ", at).add(typed).add(")", at) : typed;
  };
  sql.add("(", at).add(spelling, *comparison.column);
  if (comparison.form == Form::is_null) {
    sql.add(comparison.is_negated ? " IS NOT NULL" : " IS NULL", at);
  } else if (comparison.form == Form::is_true) {
    sql.add(fmt::format(fmt::runtime(hides ? " = (SELECT {})" : " = {}"), !comparison.is_negated), at);
  } else if (comparison.form == Form::between) {
    sql.add(comparison.is_negated ? " NOT BETWEEN " : " BETWEEN ", at).add(value(comparison.constants.at(0)));
    sql.add(" AND ", at).add(value(comparison.constants.at(1)));
  } else if (comparison.form == Form::in_list && !hides) {
    sql.add(comparison.symbol == "=" ? " IN (" : " NOT IN (", at);
    write_list(at["rexpr"]["items"], sql);
    sql.add(")", at);
  } else if (comparison.form == Form::in_list || comparison.form == Form::any_of_array) {
    // CASE keeps ANY from taking the subquery for its own.
    sql.add(
        fmt::format("{}{}", comparison.symbol == "=" ? " = ANY (" : " <> ALL (", hides ? "CASE WHEN true THEN " : ""),
        at);
    sql.add(value(comparison.form == Form::in_list ? nullptr : comparison.constants[0])).add(hides ? " END)" : ")", at);
  } else if (constants == Constants::in_a_list) {
    // ARRAY would make a text of an untyped constant, and IN of one item is a plain comparison.
    const bool is_equal = comparison.symbol == "=";
    const SplicedSql item = value(comparison.constants.at(0));
    if (is_untyped(*comparison.constants[0])) {
      sql.add(is_equal ? " IN (" : " NOT IN (", at).add(item).add(", ", at).add(item).add(")", at);
    } else {
      sql.add(is_equal ? " = ANY (ARRAY[" : " <> ALL (ARRAY[", at).add(item).add("])", at);
    }
  } else {
    sql.add(fmt::format(" {} ", comparison.symbol), at).add(value(comparison.constants.at(0)));
    const std::string bound = hides ? opposite_bound(comparison.symbol, column) : "";
    if (!bound.empty()) sql.add(" AND " + spelling + bound, at);
  }
  // A constant such as date_trunc('x', now()) can fail. Were it evaluated only once some row had passed the other
  // conditions, the failure would tell of that row. The planner evaluates a LIMIT before any row is read.
  for (const SplicedSql& constant : computed) {
    sql.add(" AND (SELECT true LIMIT 1 + pg_catalog.num_nulls(", at).add(constant).add("))", at);
  }
  sql.add(")", at);
}

void Comparisons::write_constant(const Node& node, SplicedSql& sql) const {
  if (node.is("A_Const")) {
    sql.add(literal_in(node), node);
  } else if (node.is("ParamRef")) {
    sql.add(fmt::format("${}", node["number"].number()), node);
  } else if (node.is("SQLValueFunction")) {
    sql.add(node["op"].text().substr(std::string_view("SVFOP_").size()), node);
  } else if (node.is("TypeCast")) {
    const Node& type = node["typeName"];
    sql.add("(", node["arg"]);
    write_constant(node["arg"], sql);
    sql.add(fmt::format(")::pg_catalog.{}{}", type["names"].last_name(), type["arrayBounds"] ? "[]" : ""),
            node.location() < 0 ? type : node);
  } else if (node.is("A_Expr")) {
    sql.add("((", node);
    write_constant(node["lexpr"], sql);
    sql.add(fmt::format(") {} (", node["name"].last_name()), node);
    write_constant(node["rexpr"], sql);
    sql.add("))", node);
  } else {
    const bool is_call = node.is("FuncCall");
    sql.add(is_call ? quote_name(name_in(node["funcname"])) + '(' : "ARRAY[", node);
    write_list(node[is_call ? "args" : "elements"], sql);
    sql.add(is_call ? ")" : "]", node);
  }
}

void Comparisons::write_list(const Node& items, SplicedSql& sql) const {
  for (const Node& item : items) {
    if (&item != items.begin()) sql.add(", ", item);
    write_constant(item, sql);
  }
}

}  // namespace policy
