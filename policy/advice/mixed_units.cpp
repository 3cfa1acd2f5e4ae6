// An amount carries its unit through expressions and subqueries. An aggregate mixes units unless its group settles it.

#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/advice/nouns.h"
#include "policy/advice/row_model.h"

namespace policy {
namespace {

// A tax_rate converts nothing.
bool is_conversion_rate(std::string_view name) {
  return has_any_word(name, {"conversion", "exchange", "factor", "fx", "to"}) ||
         base::words_in(name) == std::vector<std::string>{"rate"};
}

}  // namespace

bool depends_on_unit(const Node& call) {
  static const base::WordList names(R"(
    avg max min mode percentile_cont percentile_disc stddev stddev_pop stddev_samp sum var_pop var_samp variance)");
  return names.contains(call["funcname"].last_name());
}

void RowModel::note_units(const Source& source, const Relation& rows) {
  const View& view = *source.view;
  const auto readable = [&](const std::string& name) {
    effort_.spend(source.columns.size());
    return std::ranges::find_if(source.columns,
                                [&](const Column& each) { return each.facts->name == name && each.facts->readable; });
  };
  for (const ColumnNotes& notes : view.columns) {
    if (notes.unit_column.empty()) continue;
    const auto amount = readable(notes.name);
    const auto unit = readable(notes.unit_column);
    if (amount == source.columns.end() || unit == source.columns.end()) continue;
    if (values_of(view, *unit->facts).size() == 1) continue;
    facts_[rows.outputs[amount->position]].unit = {&*amount, rows.outputs[unit->position]};
    facts_[rows.outputs[unit->position]].is_a_unit = true;
  }
}

RowModel::Unit RowModel::unit_of(const Node& expression, const Attributes& inputs, const Attributes& measured) {
  const auto is_amount = [&](Attribute attribute) { return facts_[attribute].unit.amount != nullptr; };
  const auto amount = std::ranges::find_if(measured, is_amount);
  if (amount == measured.end() || is_free_of_units(expression)) return {};

  const Unit unit = facts_[*amount].unit;
  const Dependencies::Known constant = dependencies_.closure({}, 0);
  const Dependencies::Known by_unit = dependencies_.closure({unit.attribute}, 0);
  const auto follows_unit = [&](Attribute attribute) { return by_unit[attribute] && !constant[attribute]; };
  const auto is_found_by_unit = [&](Attribute owner) {
    effort_.spend(identities_[owner].columns.size());
    return !base::contains(facts_[*amount].owners, owner) &&
           std::ranges::any_of(identities_[owner].columns, follows_unit);
  };
  // Of a subquery's value, too little is known to say that it does not.
  const auto may_convert = [&](Attribute input) {
    const Facts& facts = facts_[input];
    return !is_amount(input) &&
           (facts.column == nullptr || follows_unit(input) || is_conversion_rate(facts.column->name) ||
            std::ranges::any_of(facts.owners, is_found_by_unit));
  };
  return std::ranges::any_of(inputs, may_convert) ? Unit{} : unit;
}

// A test of an amount, or its ratio to another.
bool RowModel::is_free_of_units(const Node& expression) const {
  const Node& bare = under_casts(expression);
  if (bare.is("NullTest") || bare.is("BoolExpr") ||
      (bare.is("A_Expr") && bare["kind"].text() != "AEXPR_NULLIF" &&
       !base::is_any_of(operator_of(bare), {"+", "-", "*", "/"}))) {
    return true;
  }
  bool divides_by_amount = false;
  for_each_own_node(bare, [&](const Node& node) {
    if (operator_of(node) != "/") return;
    for_each_own_node(node["rexpr"], [&](const Node& part) {
      effort_.spend(Effort::steps_for_a_node);
      const auto column = columns_.find(resolution_.column_of(part));
      divides_by_amount |= column != columns_.end() && facts_[column->second].unit.amount != nullptr;
    });
  });
  return divides_by_amount;
}

void RowModel::check_units(const Aggregate& aggregate) {
  const Unit& unit = aggregate.measure.unit;
  if (unit.amount == nullptr || !depends_on_unit(aggregate.call)) return;
  // An aggregate skips nulls, so the measured row is present.
  Attributes given = aggregate.group_keys;
  append(given, facts_[unit.attribute].presence);
  if (dependencies_.closure(given, aggregate.level.first)[unit.attribute]) return;
  const View& view = *unit.amount->source->view;
  const std::string& amount = unit.amount->facts->name;
  warnings_.add(WarningCode::mixed_units,
                fmt::format("The {0} of {1}.{2} may mix units: each value is in the {3} of its own row. Group by {3}, "
                            "keep to one with WHERE, or convert first.",
                            aggregate.name(), quote_identifier(view.id.name), quote_identifier(amount),
                            quote_identifier(view.notes_on(amount)->unit_column)));
}

}  // namespace policy
