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

// Each type of date or time that has any of these units has them all.
bool is_good_unit_or_zone(const std::string& text) {
  return base::is_any_of(base::ascii_lower(text), {"year", "quarter", "month", "day", "utc"}) ||
         base::contains(text, '/');
}

bool is_everyday_type(const StoredNode& type) {
  return base::contains(everyday_type_ids, type.number()) || type.number() == uuid_type_id;
}

bool is_total_cast(const StoredNode& cast, const StoredSchema& schema) {
  const Oid id = cast["funcid"].number();
  if (id >= first_user_oid) return schema.functions.contains(id);
  return is_everyday_type(cast["funcresulttype"]) && !base::contains(jsonb_cast_ids, id) &&
         !base::contains(rounding_cast_ids, id) && id < first_recent_oid;
}

bool call_can_fail(const StoredNode& call, const StoredSchema& schema) {
  const Oid id = call["funcid"].number();
  const std::vector<StoredNode>& arguments = call["args"].children;
  if (base::contains(ids_total_given_first_argument, id) && arguments.size() == 2 &&
      is_good_unit_or_zone(arguments[0].bytes()))
    return false;
  const bool is_total = is_cast(call) ? is_total_cast(call, schema)
                                      : schema.functions.contains(id) || base::contains(total_function_ids, id);
  return !is_total && names_a_column(call);
}

bool is_number(const StoredNode& constant, char value) {
  const std::string bytes = under_stored_casts(constant).bytes();
  return bytes.starts_with(value) && bytes.find_first_not_of('\0', 1) == std::string::npos;
}

bool operator_can_fail(const StoredNode& operation, const StoredSchema& schema) {
  const Oid id = operation["opno"].number();
  const StoredNode& last = under_stored_casts(operation["args"].children.back());
  if (base::contains(division_operator_ids, id)) {
    const auto may_round = [](const StoredNode& node) { return is_cast(node) && node["args"].children.size() > 1; };
    const bool is_guarded = last.kind == "NULLIFEXPR" && is_number(last["args"].children.at(1), 0);
    return (!is_guarded && last.kind != "CONST") || operation["args"].children.back().contains(may_round);
  }
  if (base::contains(pattern_operator_ids, id)) return last.kind != "CONST";
  const auto symbol = schema.operators.find(id);
  const bool is_total =
      symbol != schema.operators.end() ? is_comparison(symbol->second) : !is_partial_operator(operation);
  return !is_total && names_a_column(operation);
}

bool aggregate_can_fail(const StoredNode& call) {
  const bool is_window = call.kind == "WINDOWFUNC";
  const Oid id = call[is_window ? "winfnoid" : "aggfnoid"].number();
  return id >= first_recent_oid || base::contains(partial_aggregate_ids, id) ||
         (id != array_agg_id && !is_everyday_type(call[is_window ? "wintype" : "aggtype"]));
}

// By finding several rows, or arrays of two sizes.
bool subquery_can_fail(const StoredNode& link) {
  const StoredNode& query = link["subselect"];
  if (link["subLinkType"].number() == array_link) {
    const StoredNode& value = query["targetList"].children.at(0)["expr"];
    return !is_everyday_type(value[value.kind == "VAR" ? "vartype" : "funcresulttype"]);
  }
  const bool gives_sets = query["setOperations"] || query["hasTargetSRFs"].is_true();
  const bool has_one_row =
      !query["jointree"]["fromlist"] || (query["hasAggs"].is_true() && !query["groupClause"] && !query["groupingSets"]);
  constexpr std::int64_t with_ties = 1;
  const bool takes_one = is_number(query["limitCount"], 1) && query["limitOption"].number() != with_ties;
  return base::contains(std::array{value_link, row_link}, link["subLinkType"].number()) && !takes_one &&
         (gives_sets || !has_one_row);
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
  if (function.is(Function::total_given_first) && call["args"].size() == 2 &&
      is_good_unit_or_zone(std::string(call["args"].at(0)["sval"].string())))
    return false;
  static const base::WordList total_aggregates("avg bool_and bool_or count every json_agg max min string_agg sum");
  return is_builtin(name, builtin_functions()) && !function.is(Function::total) &&
         !is_builtin(name, total_aggregates) && has_column(call["args"]);
}

bool has_call(const Node& expression) {
  return has_node(expression,
                  [](const Node& node) { return node.is("FuncCall") && node["funcname"].last_name() != "now"; });
}

bool subquery_can_fail(const Node& link) {
  const Node& select = link["subselect"];
  if (link["subLinkType"].text() == "ARRAY_SUBLINK") return true;
  if (!select["fromClause"] && !select["larg"] && !select["valuesLists"]) return has_call(select);
  const Node& value = under_casts(select["targetList"].at(0)["val"]);
  const bool takes_one =
      literal_in(select["limitCount"]) == "1" && select["limitOption"].text() == "LIMIT_OPTION_COUNT";
  const bool has_one_row =
      is_aggregate_call(value) && !value["over"] && !select["groupClause"] && select["targetList"].size() == 1;
  return link["subLinkType"].text() == "EXPR_SUBLINK" && !takes_one && !has_one_row;
}

bool operator_can_fail(const Node& operation) {
  const std::string_view symbol = operation["name"].last_name();
  const Node& right = operation["rexpr"];
  const bool is_guarded =
      right["kind"].text() == "AEXPR_NULLIF" && right["rexpr"].is("A_Const") && literal_in(right["rexpr"]) == "0";
  if (base::is_any_of(symbol, {"/", "%"}) || base::contains(symbol, '~'))
    return !is_guarded && !under_casts(right).is("A_Const");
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
         (operation.kind == "OPEXPR" && !is_everyday_type(operation["opresulttype"]));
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
    return node.kind == "SUBLINK" && subquery_can_fail(node);
  });
}

bool is_fallible(const Node& node) {
  if ((is_a_bound(node.key()) || node.is("A_ArrayExpr")) && has_column(node)) return true;
  if (node.is("TypeCast")) {
    const Node& type = node["typeName"];
    return (type["arrayBounds"] || !base::is_any_of(type["names"].last_name(), {"text", "varchar"})) &&
           has_column(node["arg"]);
  }
  if (node.is("FuncCall")) return call_can_fail(node);
  if (base::is_any_of(node.kind(), {"BoolExpr", "CaseExpr", "CaseWhen", "CoalesceExpr"})) {
    const auto can_fail_alone = [](const Node& arm) { return !has_column(arm) && has_call(arm); };
    return can_fail_alone(node["defresult"]) || std::ranges::any_of(node["args"] ? node["args"] : node, can_fail_alone);
  }
  if (node.is("SubLink")) return subquery_can_fail(node);
  return node.is("A_Expr") ? operator_can_fail(node)
                           : node.kind().starts_with("Json") || node.kind().starts_with("Xml");
}

}  // namespace policy
