// Reads the conditions of views and policies for their Ties.

#include <algorithm>

#include "base/text.h"
#include "policy/lineage/fallibility.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

bool is_test_for_null(const StoredNode& node) { return node.kind == "NULLTEST" && node["nulltesttype"].number() == 0; }

// False, NULL or an empty text.
bool is_blank(const StoredNode& node) {
  return node.kind == "CONST" && node.bytes().find_first_not_of('\0') == std::string::npos;
}

bool is_true(const StoredNode& node) { return node.kind == "CONST" && !is_blank(node); }

// x of `x IS TRUE`, `x = true`, `COALESCE(x, false)` or `(SELECT x)`.
const StoredNode& unwrapped(const StoredNode& condition) {
  const StoredNode& query = condition["subselect"];
  if (condition["subLinkType"].number() == value_link && !query["rtable"] && !names_a_column(condition))
    return unwrapped(query["targetList"].children.at(0)["expr"]);
  if (condition.kind == "BOOLEANTEST" && condition["booltesttype"].number() == 0) return unwrapped(condition["arg"]);
  const std::vector<StoredNode>& operands = condition["args"].children;
  const bool is_wrapper = operands.size() == 2 &&
                          (condition.kind == "COALESCEEXPR" ? is_blank(operands[1])
                                                            : condition.kind == "OPEXPR" && is_true(operands[1]) &&
                                                                  condition["opno"].number() == boolean_equality_id);
  return is_wrapper ? unwrapped(operands[0]) : condition;
}

// One of them holds wherever the condition does.
void add_alternatives(const StoredNode& wrapped, std::vector<const StoredNode*>& alternatives) {
  const StoredNode& condition = unwrapped(wrapped);
  if (condition["boolop"].text == "or") {
    for (const StoredNode& part : condition["args"].children) add_alternatives(part, alternatives);
  } else if (condition.kind == "CASEEXPR" && !condition["arg"]) {
    for (const StoredNode& arm : condition["args"].children)
      add_alternatives(is_true(arm["result"]) ? arm["expr"] : arm["result"], alternatives);
    add_alternatives(condition["defresult"], alternatives);
  } else {
    alternatives.push_back(&condition);
  }
}

}  // namespace

Ties QueryTracer::ties_of_policies(const std::vector<StoredNode>& conditions, const Traced& table, Tracer& tracer,
                                   bool as_role, std::vector<Scan>& presumed) {
  // They let no row through.
  if (std::ranges::all_of(conditions, is_blank)) return {{{.confines = false}}};
  const StoredNode no_query;
  Shared shared{tracer, as_role, true, table.scans};
  QueryTracer policy(no_query, nullptr, shared, false);
  policy.items_[1] = {table, 0, 1};
  Ties ties = policy.ties_of_alternatives(conditions);
  // A policy's subquery is never made a join.
  ties.joined_by.clear();
  for (Scan& scan : std::span(shared.scans.all).subspan(1)) {
    if (scan.is_isolated() && !scan.is_isolated_for_certain() &&
        std::ranges::count(presumed, scan.table, &Scan::table) == 0)
      presumed.push_back(std::move(scan));
  }
  return ties;
}

std::map<std::string, bool> QueryTracer::comparisons_in_policy(const StoredNode& condition, const Traced& table,
                                                               Tracer& tracer) {
  const StoredNode no_query;
  Shared shared{tracer, true, true, table.scans};
  QueryTracer policy(no_query, nullptr, shared, false);
  policy.items_[1] = {table, 0, 1};
  policy.read_condition(condition).apply(shared.scans, {0});
  return shared.scans.compared_with_tenant;
}

Ties QueryTracer::read_condition(const StoredNode& condition) {
  if (!condition) return {};
  sources_of(condition, false);
  result_.filter_depends_on_caller |= shared_.tracer.may_read_setting(condition, shared_.as_role);
  result_.can_fail_on_hidden_row |= is_fallible(condition, shared_.tracer);
  return ties_of(condition);
}

std::optional<Match> QueryTracer::match_in(const StoredNode& node) const {
  if (node.kind != "OPEXPR" && !(node.kind == "SCALARARRAYOPEXPR" && node["useOr"].is_true())) return std::nullopt;
  const Oid id = node["opno"].number();
  const auto& operators = shared_.tracer.schema().operators;
  const std::string_view name = operators.contains(id) ? operators.at(id) : std::string_view();
  // An empty array or object is contained in any.
  const auto is_column = [&](std::size_t side) {
    return under_stored_casts(node["args"].children.at(side)).kind == "VAR";
  };
  if ((base::contains(contained_operator_ids, id) && is_column(0)) ||
      (base::contains(contains_operator_ids, id) && is_column(1)))
    return std::nullopt;
  if (base::contains(containment_operator_ids, id) || is_containment(name)) return Match::containment;
  if (!base::contains(equality_operator_ids, id) && name != "=") return std::nullopt;
  return node.kind == "OPEXPR" ? Match::equality : Match::element_of_second;
}

Ties QueryTracer::ties_of(const StoredNode& wrapped) {
  const StoredNode& condition = unwrapped(wrapped);
  const std::vector<StoredNode>& operands = condition["args"].children;
  const std::string_view connective = condition["boolop"].text;
  if (connective == "and") {
    Ties ties;
    for (const StoredNode& part : operands) ties.add(ties_of(part));
    return ties;
  }
  if (connective == "or" || (condition.kind == "CASEEXPR" && !condition["arg"]))
    return ties_of_alternatives({&condition, 1});
  if (connective == "not" && operands.at(0).kind == "DISTINCTEXPR")
    return ties_of_match(operands[0]["args"].children, Match::null_safe_equality);
  if (const std::optional<Match> match = match_in(condition)) return ties_of_match(operands, *match);
  if (condition.kind == "OPEXPR" && operands.size() == 2)
    return Ties::of_comparison(operand(operands[0]), operand(operands[1]));
  if (condition.kind == "SUBLINK") return ties_of_subquery(condition);
  if (is_test_for_null(condition)) return {.null_columns = value_of(condition["arg"], false).origins};
  if (condition.kind != "FUNCEXPR" || !is_deliberate(condition)) return {};
  std::vector<ColumnLineage> arguments;
  arguments.reserve(operands.size());
  for (const StoredNode& argument : operands) arguments.push_back(value_of(argument, false));
  return Ties::of_tenant_function(arguments);
}

Ties QueryTracer::ties_of_alternatives(std::span<const StoredNode> conditions) {
  std::vector<const StoredNode*> alternatives;
  for (const StoredNode& condition : conditions) add_alternatives(condition, alternatives);
  std::vector<Ties> each;
  for (const StoredNode* alternative : alternatives) {
    if (!admits_no_caller(*alternative)) each.push_back(ties_of(*alternative));
  }
  return Ties::of_alternatives(each);
}

// True only of a test for a value that a setting must be given, as in `current_setting('app.staff', true) = 'on'`.
// Any other arm may hold for every caller.
bool QueryTracer::admits_no_caller(const StoredNode& wrapped) {
  const StoredNode& condition = unwrapped(wrapped);
  const std::vector<StoredNode>& operands = condition["args"].children;
  if (condition["boolop"].text == "and") {
    return std::ranges::any_of(operands, [this](const StoredNode& part) { return admits_no_caller(part); });
  }
  if (is_blank(condition) || (is_test_for_null(condition) && is_tenant_setting(condition["arg"]))) return true;
  if (condition.kind == "COERCEVIAIO") return cannot_give(condition["arg"], "true");
  if (!match_in(condition)) return false;
  const bool is_constant_first = operands.at(0).kind == "CONST";
  const StoredNode& read = operands.at(is_constant_first ? 1 : 0);
  const StoredNode& wanted = under_stored_casts(operands.at(is_constant_first ? 0 : 1));
  const auto is_not_given = [&](const StoredNode& constant) {
    if (constant.kind != "CONST" || constant["consttype"].number() != text_type_id) return false;
    return constant.bytes().empty() ? is_tenant_setting(read) : cannot_give(read, constant.bytes());
  };
  return wanted.kind == "ARRAYEXPR" ? std::ranges::all_of(wanted["elements"].children, is_not_given)
                                    : is_not_given(wanted);
}

// Whether it is a custom setting, or a part of one, that has no default of this text.
bool QueryTracer::cannot_give(const StoredNode& wrapped, const std::string& text) const {
  const StoredNode& value = unwrapped(under_stored_casts(wrapped));
  if (&value != &wrapped) return cannot_give(value, text);
  const std::vector<StoredNode>& operands = value["args"].children;
  Tracer& tracer = shared_.tracer;
  if (base::contains(current_setting_ids, value["funcid"].number())) {
    if (!base::contains(operands.at(0).bytes(), '.')) return false;
    if (!tracer.names_tenant(value)) tracer.switches().insert({operands[0].bytes(), text});
    return true;
  }
  // As auth.role() is, which gives a claim beside the tenant.
  if (value.kind == "FUNCEXPR") {
    if (!operands.empty() || !tracer.names_tenant(value)) return false;
    for (const std::string& setting : other_settings_in(tracer.schema(), tracer.bodies().setting_readers(), {}))
      tracer.switches().insert({setting, text});
    if (tracer.bodies().reads_tenant_as_json()) tracer.switches().insert({tracer.schema().tenant_setting, text});
    const auto has = [&](const std::string& word) { return tracer.bodies().any_has(word); };
    return tracer.function(value["funcid"].number())->tables.empty() && !has(text) && !has("current_user") &&
           !has("session_user");
  }
  if (operands.size() != 2 || operands[1].kind != "CONST") return false;
  if (value.kind == "OPEXPR" && tracer.names_tenant(value))
    tracer.switches().insert({tracer.schema().tenant_setting, text});
  return !(value.kind == "COALESCEEXPR" && Switch{"", text}.is_on_by(operands[1].bytes())) &&
         cannot_give(operands[0], text);
}

// Itself, as it is or with an empty one replaced.
bool QueryTracer::is_tenant_setting(const StoredNode& expression) const {
  const StoredNode& value = under_stored_casts(expression);
  const std::vector<StoredNode>& operands = value["args"].children;
  if (value.kind == "COALESCEEXPR" || (value.kind == "NULLIFEXPR" && is_blank(operands.at(1))))
    return is_tenant_setting(operands.at(0));
  return base::contains(current_setting_ids, value["funcid"].number()) && shared_.tracer.names_tenant(value);
}

Operand QueryTracer::operand(const StoredNode& expression) {
  Operand side{.value = value_of(expression, false), .varies = names_a_column(expression)};
  side.value.is_the_tenant |=
      is_tenant_setting(expression) ||
      (shared_.is_policy && !reads_rows(expression) && !is_number_or_test(under_stored_casts(expression)) &&
       shared_.tracer.depends_on_tenant(expression, shared_.as_role));
  const StoredNode& bare = under_stored_casts(expression);
  side.replaces_null = bare.kind == "COALESCEEXPR" && under_stored_casts(bare["args"].children.at(0)).kind == "VAR";
  side.names_tenant = shared_.tracer.names_tenant(expression);
  const auto spans_rows = [](const StoredNode& node) { return node.kind == "QUERY" || node.kind == "AGGREF"; };
  if (bare.kind == "VAR" || expression.contains(spans_rows)) return side;
  expression.contains([&](const StoredNode& node) {
    if (node.kind == "VAR") base::append(side.inputs, value_of(node, false).origins);
    return false;
  });
  return side;
}

Ties QueryTracer::ties_of_match(const std::vector<StoredNode>& operands, Match match) {
  if (operands.size() != 2) return {};
  Ties ties = Ties::of_match(operand(operands[0]), match, operand(operands[1]));
  for (std::size_t i = 0; i < 2; ++i) {
    const StoredNode& link = under_stored_casts(operands[1 - i]);
    const bool is_lookup = link["subLinkType"].number() == value_link ? match == Match::equality
                                                                      : match == Match::element_of_second && i == 0;
    if (link.kind == "SUBLINK" && is_lookup) ties.add(ties_of_lookup(link["subselect"], {&operands[i]}));
  }
  return ties;
}

Ties QueryTracer::ties_of_subquery(const StoredNode& link) {
  const StoredNode& query = link["subselect"];
  const std::int64_t type = link["subLinkType"].number();
  if (type == exists_link) return ties_of_lookup(query, {});
  if (type == any_link) {
    // A row is compared field by field.
    const StoredNode& test = link["testexpr"];
    std::vector<const StoredNode*> tested;
    for (const StoredNode& pair :
         test["boolop"].text == "and" ? std::span(test["args"].children) : std::span(&test, 1)) {
      if (match_in(pair) != Match::equality) return {};
      tested.push_back(&pair["args"].children.at(0));
    }
    return ties_of_lookup(query, tested);
  }
  if (type != value_link || query["jointree"]["fromlist"] || query["setOperations"]) return {};
  // As in (SELECT is_member_of(org_id)).
  return QueryTracer(query, this, shared_, false).ties_of(query["targetList"].children.at(0)["expr"]);
}

// A subquery or a call that names the tenant is its author's way to find that tenant's rows. In a policy, so is one
// that reads them.
bool QueryTracer::is_deliberate(const StoredNode& node) const {
  return shared_.is_policy ? shared_.tracer.depends_on_tenant(node, shared_.as_role)
                           : shared_.tracer.names_tenant(node);
}

// Of a subquery that must find a row, and in it any values that are `tested`.
Ties QueryTracer::ties_of_lookup(const StoredNode& query, const std::vector<const StoredNode*>& tested) {
  const Subquery& inner = subquery(query, false);
  Lookup lookup{.scans = inner.scans};
  for (const StoredNode* value : tested) {
    lookup.tested.push_back(value_of(*value, false));
    lookup.found.push_back(inner.traced.column(std::ssize(lookup.tested)));
  }
  if (!query["hasAggs"].is_true() && !query["groupingSets"] && !query["havingQual"])
    lookup.links = inner.links_of_where;
  lookup.is_deliberate = is_deliberate(query);
  return Ties::of_lookup(lookup, shared_.scans);
}

}  // namespace policy
