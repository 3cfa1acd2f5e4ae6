#include "policy/rewrite/barrier.h"

#include <fmt/core.h>

#include "base/number.h"
#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/builtins/functions.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "policy/rewrite/tie_breaks.h"

namespace policy {
namespace {

// The planner tries a pattern or an operator on a column's commonest values. LIKE fails on reaching a final backslash,
// which it does only if the value has matched so far.
bool can_fail_on_statistics(const Statement& statement) {
  bool can_fail = std::ranges::any_of(statement.operators,
                                      [](const Use& op) { return !is_builtin(op.name, builtin_operators()); }) ||
                  std::ranges::any_of(statement.functions,
                                      [](const Use& call) { return !is_builtin(call.name, builtin_functions()); });
  for_each_node(*statement.select, [&](const Node& node) {
    const Node& symbol = node.is("SubLink") ? node["operName"] : node["name"];
    const bool is_plain = node["rexpr"]["sval"] && !base::contains(node["rexpr"]["sval"].string(), '\\');
    can_fail |= symbol.last_name().find("~~") != std::string_view::npos && !is_plain;
  });
  return can_fail;
}

// Whether the planner may hold a text's histogram against a bound or a pattern there. In pg_trgm, % is a test.
bool may_consult_histogram(const Node& node, const std::unordered_set<const Node*>& switched_off) {
  if (switched_off.contains(&node)) return false;
  const std::string_view symbol = node[node.is("SubLink") ? "operName" : "name"].last_name();
  const bool may_test = !base::is_any_of(symbol, {"", "=", "<>", "+", "-", "*", "/", "||", "->", "->>", "#>", "#>>"});
  if (may_test && !node["rexpr"]["ival"] && !node["rexpr"]["fval"]) return true;
  return node["funcname"].last_name() == "starts_with" ||
         std::ranges::any_of(node, [&](const Node& child) { return may_consult_histogram(child, switched_off); });
}

// The planner looks through OFFSET 0 for a column's statistics, which hold values of hidden rows. It does not look
// through an expression.
std::string without_statistics(const std::string& column) {
  return fmt::format("CASE WHEN pg_catalog.now() IS NULL THEN {0} ELSE {0} END", column);
}

std::string name_of(const Column& column) { return quote_identifier(column.facts->name); }

std::string alias_inside(const Source& source) { return fmt::format("{} rows", source.node->location()); }

// A bare name that the subquery lacked could mean a value of the caller's outer query.
std::string spelled_inside(const Column& column) {
  return quote_identifier(alias_inside(*column.source)) + '.' + name_of(column);
}

// Whether, inside the barrier, it could mean one of the view's own columns, and so be cast on hidden rows.
bool could_be_captured(const Node& reference, const Source& source) {
  const std::string_view first = reference["fields"].at(0).string();
  const auto has_that_name = [&](const Column& column) { return column.facts->name == first; };
  return first == alias_inside(source) ||
         (reference["fields"].size() == 1 && std::ranges::any_of(source.columns, has_that_name));
}

void add_where(const std::vector<SplicedSql>& conditions, const Node& at, SplicedSql& sql) {
  for (const SplicedSql& condition : conditions)
    sql.add(&condition == conditions.data() ? " WHERE " : " AND ", at).add(condition);
}

}  // namespace

Barriers::Barriers(const Original& original, const WantedColumns& wanted, Spell spell)
    : original_(original),
      spell_(std::move(spell)),
      comparisons_(original),
      wanted_(wanted),
      can_fail_on_statistics_(can_fail_on_statistics(original.statement)) {
  for_each_node(*original.statement.select, [&](const Node& node) {
    if (node.is("RangeTableSample")) samples_[&node["relation"]] = &node;
  });
}

const Node* Barriers::sample_of(const Node& relation) const {
  const auto found = samples_.find(&relation);
  return found == samples_.end() ? nullptr : found->second;
}

SplicedSql Barriers::rows(const Source& source, const std::vector<const Column*>& columns) const {
  const View& view = *source.view;
  const ViewFacts& facts = *original_.database.views.at(&view);
  std::vector<std::string> targets;
  for (const Column* column : columns) {
    if (facts.governed) {
      targets.push_back(facts.governed->targets.at(column->position));
    } else {
      // One without a grant only keeps its place, for an alias list.
      targets.push_back(column->facts->readable ? reference_to(view, *column->facts) : "NULL AS " + name_of(*column));
    }
  }
  const bool is_only = view.sql.empty() && !(*source.node)["inh"];
  SplicedSql sql;
  sql.add_rules(fmt::format("SELECT {} FROM {}{}", base::join(targets), is_only ? "ONLY " : "", rows_of(view)));
  if (const Node* sample = sample_of(*source.node)) {
    if (facts.is_plain_view) {
      original_.refuse(*source.node, "TABLESAMPLE works only on a table.", "Use WHERE random() < 0.01, or LIMIT.");
    }
    write_sample(*sample, sql);
  }
  if (!view.where.empty()) sql.add_rules(" WHERE " + enclosed(view.where));
  return sql;
}

void Barriers::write_sample(const Node& sample, SplicedSql& sql) const {
  // PostgreSQL checks the arguments only once the scan starts, and a hidden row may decide whether it does.
  const auto write_argument = [&](const std::string& lead, const Node& argument, double most) {
    const double number =
        argument["ival"] || argument["fval"] ? base::parse_double(literal_in(argument)).value_or(-1) : -1;
    if (sample["args"].size() != 1 || number < 0 || number > most) {
      original_.refuse(sample, "For this view, TABLESAMPLE takes one plain number, from 0 to 100.",
                       "Write it as in SYSTEM (1).");
    }
    sql.add(lead + " (", sample);
    comparisons_.write_constant(argument, sql);
    sql.add(")", sample);
  };
  constexpr double most_rows_or_seed = 1e18;
  const Name method = name_in(sample["method"]);
  write_argument(" TABLESAMPLE " + quote_name(method), sample["args"].at(0),
                 base::is_any_of(method.name, {"system", "bernoulli"}) ? 100 : most_rows_or_seed);
  if (sample["repeatable"]) write_argument(" REPEATABLE", sample["repeatable"], most_rows_or_seed);
}

SplicedSql Barriers::rows_behind_barrier(const Source& source) {
  if (!pushdown_) {
    pushdown_.emplace(original_);
    may_consult_histogram_ = may_consult_histogram(*original_.statement.select, conditions_to_switch_off());
  }
  const Node& node = *source.node;
  const Restriction& restriction = pushdown_->on(source);
  std::vector<const Column*> columns = wanted_.of(source);
  std::vector<std::string> targets;
  targets.reserve(columns.size());
  for (const Column* column : columns) targets.push_back(target_for(*column));
  Path path;
  std::vector<SplicedSql> conditions = conditions_on(source, path);
  const bool has_semi_join = conditions.size() > restriction.conditions.size();
  bool has_all_conditions = true;
  for (const auto& [own, outer] : restriction.lookups) {
    if (could_be_captured(*outer, source)) {
      has_all_conditions = false;
      continue;
    }
    // The second test names no column of the view, so it is made before any row is read, and fails first if at all.
    const std::string value = fmt::format("{}::{}", spell_(*outer), widest_type_of(*own->facts));
    conditions.push_back(
        SplicedSql().add(fmt::format("{0} = {1} AND {1} IS NOT NULL", spelled_inside(*own), value), *outer));
  }
  for (const auto& [condition, is_redundant] : restriction.conditions) {
    if (is_redundant) applied_.push_back(condition);
  }
  std::vector<std::string> order;
  for (const auto& [column, direction] : restriction.order) {
    if (has_all_conditions) order.push_back(spelled_inside(*column) + direction);
    if (restriction.skips_nulls) conditions.push_back(SplicedSql().add(spelled_inside(*column) + " IS NOT NULL", node));
  }

  const std::string limit = order.empty() ? "" : fmt::format(" LIMIT {}", restriction.first_rows);
  // A hidden row that passes a comparison can enter a hash table or a sort before the rule removes it.
  const auto filters_late = [](const auto& each) { return each.second.filters_after_scan; };
  const Protection& protection = original_.database.protections.at(source.view);
  const bool may_be_reordered = has_semi_join ? std::ranges::any_of(original_.database.protections, filters_late)
                                              : !conditions.empty() && protection.filters_after_scan;
  if (may_be_reordered || (!order.empty() && may_scan_backward(restriction, protection)))
    base::append(order, tie_breaks_for(source, quote_identifier(alias_inside(source)), columns));

  SplicedSql sql;
  sql.add(fmt::format("SELECT {} FROM (", base::join(targets)), node).add(rows(source, columns));
  sql.add(") " + quote_identifier(alias_inside(source)), node);
  add_where(conditions, node, sql);
  if (!order.empty()) sql.add(" ORDER BY " + base::join(order) + limit, node);
  return sql.add(" OFFSET 0", node);
}

// A view that hides rows has a barrier, or else the statement is flat, and each of its comparisons is written anew.
std::unordered_set<const Node*> Barriers::conditions_to_switch_off() const {
  std::unordered_set<const Node*> conditions;
  for (const Query& query : original_.resolution.queries()) {
    for (const Source* source : sources_in(query)) {
      if (source->view == nullptr || !original_.database.protections.at(source->view).hides_rows()) continue;
      for (const auto& [condition, is_redundant] : pushdown_->on(*source).conditions) {
        if (is_redundant) conditions.insert(condition);
      }
    }
  }
  return conditions;
}

bool Barriers::has_secret_statistics(const Column& column) const {
  const View& view = *column.source->view;
  return constants_for(view, *column.facts, original_.database.protections.at(&view)) == Constants::hidden;
}

std::string Barriers::target_for(const Column& column) const {
  const View& view = *column.source->view;
  const Mask* mask = view.mask_on(column.facts->name);
  std::string name = name_of(column);
  const bool keeps_statistics = is_key(view, *column.facts) &&
                                (has_only_comparisons(*column.facts) || !can_fail_on_statistics_) &&
                                (has_public_statistics(view, *column.facts) || !may_consult_histogram_);
  if (keeps_statistics || (mask != nullptr && mask->expression.empty())) return name;
  // Both keep the type, its length and its collation. CASE is the quicker, but the resolver loses a row's fields there.
  if (!column.shape.is_plain()) return fmt::format("(SELECT {0}) AS {0}", name);
  return without_statistics(name) + " AS " + name;
}

// `path` has the sources whose semi-joins have led here.
std::vector<SplicedSql> Barriers::conditions_on(const Source& source, Path& path) {
  constexpr std::size_t longest_path = 3;
  constexpr std::size_t most_semi_joins = 3;
  original_.deadline.check();
  const Restriction& restriction = pushdown_->on(source);
  std::vector<SplicedSql> conditions;
  bool has_one_row = false;
  const auto equates = [this](const Source* each) {
    return original_.database.protections.at(each->view).may_equate_columns;
  };
  const bool may_be_equated = equates(&source) || std::ranges::any_of(path, equates);
  for (const Restriction::Condition& condition : restriction.conditions) {
    write_condition(*condition.node, may_be_equated, conditions.emplace_back());
    const std::optional<Comparison> comparison = comparisons_.read(*condition.node);
    has_one_row |= comparison && comparison->is_equality() &&
                   source.view->key == std::vector{pushdown_->column_behind(*comparison->column).facts->name};
  }
  if (has_one_row || path.size() == longest_path || (path.empty() && !restriction.lookups.empty())) return conditions;
  path.push_back(&source);
  const std::size_t room = conditions.size() + most_semi_joins;
  for (const Restriction::Match& match : restriction.matches) {
    if (conditions.size() == room) break;
    if (std::optional<SplicedSql> sql = semi_join(match, path)) conditions.push_back(std::move(*sql));
  }
  path.pop_back();
  return conditions;
}

void Barriers::write_condition(const Node& condition, bool may_be_equated, SplicedSql& sql) const {
  if (const std::optional<Comparison> comparison = comparisons_.read(condition)) {
    const Column& column = pushdown_->column_behind(*comparison->column);
    const View& view = *column.source->view;
    const Constants constants =
        constants_in(*comparison, view, *column.facts, original_.database.protections.at(&view), may_be_equated);
    return comparisons_.write(*comparison, *column.facts, spelled_inside(column), constants, sql);
  }
  const char* connective = condition["boolop"].text() == "OR_EXPR" ? " OR " : " AND ";
  for (const Node& part : condition["args"]) {
    sql.add(&part == condition["args"].begin() ? "(" : connective, condition);
    write_condition(part, may_be_equated, sql);
  }
  sql.add(")", condition);
}

// The other view is read a second time, under its whole rule. That pays only if few of its rows are wanted.
std::optional<SplicedSql> Barriers::semi_join(const Restriction::Match& match, Path& path) {
  const Source& other = *match.other->source;
  if (!match.own->facts->storage.is_in_index || base::contains(path, &other) || !can_be_read_again(other))
    return std::nullopt;
  // A hidden row that passes a comparison could reach the other's rule before its own.
  const auto& protections = original_.database.protections;
  const auto filters_late = [&](const Source* source) { return protections.at(source->view).filters_after_scan; };
  if (protections.at(other.view).has_rule_that_may_fail && std::ranges::any_of(path, filters_late)) return std::nullopt;
  const std::vector<SplicedSql> conditions = conditions_on(other, path);
  const bool has_semi_join = conditions.size() > pushdown_->on(other).conditions.size();
  const bool is_the_one_side =
      other.view->key == std::vector{match.other->facts->name} || match.other->facts->is_in_primary_key;
  if (!has_semi_join && !is_selective(other, !is_the_one_side)) return std::nullopt;

  has_semi_joins_ = true;
  std::vector<const Column*> columns = wanted_.of(other);
  std::erase_if(columns, [](const Column* column) { return !column->facts->storage.is_stored; });
  const Node& at = *other.node;
  SplicedSql sql;
  // The planner would match the statistics of the two, and from a IN (SELECT b … WHERE b = 7) derive a = 7.
  const bool is_secret = has_secret_statistics(*match.own) || has_secret_statistics(*match.other);
  const std::string value = is_secret ? without_statistics(spelled_inside(*match.other)) : spelled_inside(*match.other);
  sql.add(fmt::format("{} IN (SELECT {} FROM (", spelled_inside(*match.own), value), at);
  sql.add(rows(other, columns)).add(") " + quote_identifier(alias_inside(other)), at);
  add_where(conditions, at, sql);
  return sql.add(is_secret ? " OFFSET 0)" : ")", at);
}

// A small table may be searched whole for its few rows. A large one, on the many side, needs an index.
bool Barriers::is_selective(const Source& source, bool needs_index) const {
  const std::function<bool(const Node&)> selects = [&](const Node& condition) {
    const std::optional<Comparison> comparison = comparisons_.read(condition);
    if (!comparison) {
      return condition["boolop"].text() == "OR_EXPR" ? std::ranges::all_of(condition["args"], selects)
                                                     : std::ranges::any_of(condition["args"], selects);
    }
    if (comparison->constants.empty() || comparison->symbol == "<>" || comparison->is_negated) return false;
    return !needs_index || pushdown_->column_behind(*comparison->column).facts->storage.is_in_index;
  };
  return std::ranges::any_of(pushdown_->on(source).conditions,
                             [&](const Restriction::Condition& condition) { return selects(*condition.node); });
}

bool Barriers::can_be_read_again(const Source& source) const {
  bool is_volatile = false;
  for_each_filter_node(*source.view, [&](const Node& node) {
    is_volatile |= node.is("FuncCall") && function_named(name_in(node["funcname"])).is(Function::is_volatile);
  });
  const std::shared_ptr<const Lineage>& lineage = original_.database.views.at(source.view)->lineage;
  return lineage && lineage->is_repeatable && !lineage->has_unknown_source && sample_of(*source.node) == nullptr &&
         !is_volatile;
}

}  // namespace policy
