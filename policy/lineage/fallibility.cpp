#include "policy/lineage/fallibility.h"

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/builtins/functions.h"
#include "policy/lineage/tracer.h"
#include "policy/parse/expressions.h"

namespace policy {

namespace {

// PostgreSQL refuses a negative one.
bool is_a_bound(std::string_view key) {
  return base::is_any_of(key, {"limitCount", "limitOffset", "startOffset", "endOffset"});
}

bool is_comparison(std::string_view symbol) { return base::is_any_of(symbol, {"=", "<>", "<", "<=", ">", ">="}); }

bool is_total_cast(const StoredNode& cast, const StoredSchema& schema) {
  const Oid id = cast["funcid"].number();
  if (id >= first_user_oid) return schema.functions.contains(id);
  return base::contains(everyday_type_ids, cast["funcresulttype"].number()) && !base::contains(jsonb_cast_ids, id) &&
         !base::contains(rounding_cast_ids, id) && id < first_recent_oid;
}

bool call_can_fail(const StoredNode& call, const StoredSchema& schema) {
  const Oid id = call["funcid"].number();
  if (base::contains(ids_total_given_first_argument, id)) return names_a_column(call["args"].children.at(0));
  const bool is_total = is_cast(call) ? is_total_cast(call, schema)
                                      : schema.functions.contains(id) || base::contains(total_function_ids, id);
  return !is_total && names_a_column(call);
}

bool operator_can_fail(const StoredNode& operation, const StoredSchema& schema) {
  const Oid id = operation["opno"].number();
  const StoredNode& last = under_stored_casts(operation["args"].children.back());
  if (base::contains(division_operator_ids, id)) return last.kind != "NULLIFEXPR" && last.kind != "CONST";
  if (base::contains(pattern_operator_ids, id)) return names_a_column(last);
  const auto symbol = schema.operators.find(id);
  const bool is_total =
      symbol != schema.operators.end() ? is_comparison(symbol->second) : !is_partial_operator(operation);
  return !is_total && names_a_column(operation);
}

bool aggregate_can_fail(const StoredNode& call) {
  const Oid id = call[call.kind == "AGGREF" ? "aggfnoid" : "winfnoid"].number();
  return id >= first_recent_oid || base::contains(partial_aggregate_ids, id);
}

bool is_one(const StoredNode& number) {
  const std::string bytes = under_stored_casts(number).bytes();
  return bytes.starts_with('\1') && bytes.find_first_not_of('\0', 1) == std::string::npos;
}

bool may_find_several_rows(const StoredNode& link) {
  const StoredNode& query = link["subselect"];
  const bool gives_sets = query["setOperations"] || query["hasTargetSRFs"].is_true();
  const bool has_one_row =
      !query["jointree"]["fromlist"] || (query["hasAggs"].is_true() && !query["groupClause"] && !query["groupingSets"]);
  return base::contains(std::array{value_link, row_link}, link["subLinkType"].number()) &&
         !is_one(query["limitCount"]) && (gives_sets || !has_one_row);
}

// As a setting that is not set does.
bool can_fail_by_itself(const StoredNode& arm) {
  return !names_a_column(arm) && arm.contains([](const StoredNode& node) {
    const Oid id = node["funcid"].number();
    return parses_text(node) || id >= first_user_oid || id == current_setting_ids[0];
  });
}

// The planner tries `current_setting(…)::int`, and so fails on a bad tenant before any row is read. It does not try
// that in a subquery without FROM.
bool is_deferred_value(const StoredNode& node) {
  return node.kind == "SUBLINK" && !node["subselect"]["jointree"]["fromlist"];
}

bool has_column(const Node& expression) {
  return has_node(expression, [](const Node& node) { return node.is("ColumnRef"); });
}

bool call_can_fail(const Node& call) {
  const Name name = name_in(call["funcname"]);
  const Function& function = function_named(name);
  if (function.is(Function::total_given_first)) return call["args"] && has_column(call["args"].at(0));
  static const base::WordList total_aggregates(
      "avg bool_and bool_or count every json_agg jsonb_agg max min string_agg sum");
  return is_builtin(name, builtin_functions()) && !function.is(Function::total) &&
         !is_builtin(name, total_aggregates) && has_column(call["args"]);
}

bool operator_can_fail(const Node& operation) {
  const std::string_view symbol = operation["name"].last_name();
  const Node& right = operation["rexpr"];
  if (base::is_any_of(symbol, {"/", "%"}) || base::contains(symbol, '~'))
    return has_column(right) && under_casts(right)["kind"].text() != "AEXPR_NULLIF";
  // Other operands may be JSON, ranges or addresses.
  const bool is_arithmetic =
      right["typeName"]["names"].last_name() == "interval" || (symbol == "+" && (right["ival"] || right["fval"]));
  const bool is_total = base::is_any_of(symbol, {"+", "-"})
                            ? is_arithmetic
                            : is_comparison(symbol) || symbol.find("BETWEEN") != std::string_view::npos ||
                                  base::is_any_of(symbol, {"*", "&&", "<@", "@>", "?", "?|", "?&"});
  return !is_total && has_column(operation);
}

}  // namespace

bool is_partial_operator(const StoredNode& operation) {
  const Oid id = operation["opno"].number();
  return id >= first_recent_oid || base::contains(partial_operator_ids, id) ||
         (operation.kind == "OPEXPR" && !base::contains(everyday_type_ids, operation["opresulttype"].number()));
}

bool checks_its_input(const StoredNode& node) {
  return parses_text(node) || node["multidims"].is_true() ||
         base::is_any_of(node.kind, {"ARRAYCOERCEEXPR", "COERCETODOMAIN", "JSONCONSTRUCTOREXPR", "JSONEXPR",
                                     "TABLEFUNC", "XMLEXPR"});
}

bool is_fallible(const StoredNode& expression, const Tracer& tracer) {
  return can_fail_by_itself(expression) || expression.contains([&](const StoredNode& node) {
    const bool may_read_unset = node.kind == "SUBLINK" || node["funcid"].number() == current_setting_ids[0];
    if (may_read_unset && can_fail_by_itself(node) && !tracer.names_tenant(node)) return true;
    if (is_deferred_value(node) && tracer.names_tenant(node)) return true;
    if (node.kind == "BOOLEXPR" || node.kind == "COALESCEEXPR")
      return std::ranges::any_of(node["args"].children, can_fail_by_itself);
    if (node.kind == "CASEEXPR" || node.kind == "CASEWHEN")
      return std::ranges::any_of(node.children, can_fail_by_itself);
    if ((checks_its_input(node) || is_a_bound(node.key)) && names_a_column(node)) return true;
    if (node.kind == "FUNCEXPR") return call_can_fail(node, tracer.schema());
    if (node["opno"] && node["args"]) return operator_can_fail(node, tracer.schema());
    if (node.kind == "AGGREF" || node.kind == "WINDOWFUNC") return aggregate_can_fail(node);
    return node.kind == "SUBLINK" && may_find_several_rows(node);
  });
}

bool is_fallible(const Node& node) {
  if (is_a_bound(node.key()) && has_column(node)) return true;
  if (node.is("TypeCast")) {
    return !base::is_any_of(node["typeName"]["names"].last_name(), {"text", "varchar"}) && has_column(node["arg"]);
  }
  if (node.is("FuncCall")) return call_can_fail(node);
  const auto is_call = [](const Node& part) { return part.is("FuncCall"); };
  if (node.is("BoolExpr") || node.is("CaseWhen")) {
    return std::ranges::any_of(node["args"] ? node["args"] : node,
                               [&](const Node& arm) { return !has_column(arm) && has_node(arm, is_call); });
  }
  if (node.is("SubLink")) {
    const Node& select = node["subselect"];
    if (!select["fromClause"] && !select["larg"]) return has_node(select, is_call);
    const auto gives_one_row = [](const Node& part) { return is_aggregate_call(part) && !part["over"]; };
    return node["subLinkType"].text() == "EXPR_SUBLINK" && literal_in(select["limitCount"]) != "1" &&
           (select["groupClause"] || !has_node(select["targetList"], gives_one_row));
  }
  return node.is("A_Expr") ? operator_can_fail(node)
                           : node.kind().starts_with("Json") || node.kind().starts_with("Xml");
}

}  // namespace policy
