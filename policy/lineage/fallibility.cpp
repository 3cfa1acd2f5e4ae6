#include "policy/lineage/fallibility.h"

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/builtins/functions.h"
#include "policy/lineage/tracer.h"
#include "policy/parse/expressions.h"

namespace policy {

namespace {

bool call_can_fail(const StoredNode& call) {
  const Oid id = call["funcid"].number();
  if (base::contains(ids_total_given_first_argument, id)) return names_a_column(call["args"].children.at(0));
  const bool is_total = is_cast(call) ? !base::contains(jsonb_cast_ids, id) && !base::contains(rounding_cast_ids, id)
                                      : id >= first_user_oid || base::contains(total_function_ids, id);
  return !is_total && names_a_column(call);
}

bool operator_can_fail(const StoredNode& operation) {
  const Oid id = operation["opno"].number();
  const StoredNode& last = under_stored_casts(operation["args"].children.back());
  if (base::contains(division_operator_ids, id)) return last.kind != "NULLIFEXPR" && last.kind != "CONST";
  if (base::contains(pattern_operator_ids, id)) return names_a_column(last);
  return base::contains(partial_operator_ids, id) && names_a_column(operation);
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
  return is_builtin(name, builtin_functions()) && !function.is(Function::total) && !is_aggregate_call(call) &&
         has_column(call["args"]);
}

}  // namespace

bool is_fallible(const StoredNode& expression, const Tracer& tracer) {
  return can_fail_by_itself(expression) || expression.contains([&](const StoredNode& node) {
    const bool may_read_unset = node.kind == "SUBLINK" || node["funcid"].number() == current_setting_ids[0];
    if (may_read_unset && can_fail_by_itself(node) && !tracer.names_tenant(node)) return true;
    if (is_deferred_value(node) && tracer.names_tenant(node)) return true;
    if (node.kind == "BOOLEXPR" || node.kind == "COALESCEEXPR")
      return std::ranges::any_of(node["args"].children, can_fail_by_itself);
    if (node.kind == "CASEEXPR" || node.kind == "CASEWHEN")
      return std::ranges::any_of(node.children, can_fail_by_itself);
    if (node.kind == "FUNCEXPR") return call_can_fail(node);
    if (node["opno"] && node["args"]) return operator_can_fail(node);
    if (node.kind == "SUBLINK") return may_find_several_rows(node);
    const bool checks_its_input = parses_text(node) || base::is_any_of(node.kind, {"ARRAYCOERCEEXPR", "COERCETODOMAIN",
                                                                                   "JSONEXPR", "TABLEFUNC", "XMLEXPR"});
    return checks_its_input && names_a_column(node);
  });
}

bool is_fallible(const Node& node) {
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
  if (!node.is("A_Expr")) return node.kind().starts_with("Json") || node.kind().starts_with("Xml");
  const std::string_view symbol = node["name"].last_name();
  const bool may_remove_from_json = symbol == "-" && node["rexpr"]["typeName"]["names"].last_name() != "interval";
  if (may_remove_from_json || base::is_any_of(symbol, {"^", "|/", "#-", "->", "->>", "#>", "#>>"}))
    return has_column(node);
  const bool needs_a_good_operand = base::is_any_of(symbol, {"/", "%"}) || base::contains(symbol, '~');
  return needs_a_good_operand && has_column(node["rexpr"]) &&
         under_casts(node["rexpr"])["kind"].text() != "AEXPR_NULLIF";
}

}  // namespace policy
