// Each mention of a CTE has rows of its own, but the CTE is read only once: later mentions get a copy of its model.

#include "policy/advice/row_model.h"

namespace policy {

RowModel::Relation RowModel::cte(const Query& query) {
  if (const auto known = ctes_.find(&query); known != ctes_.end()) return copy_of(known->second);
  const Attribute first = dependencies_.attribute_count();
  const std::size_t first_rule = dependencies_.mark();
  const auto first_ordering = static_cast<std::ptrdiff_t>(orderings_.size());
  Level probe{query, first};
  levels_.push_back(&probe);
  Relation rows = relation(query);
  levels_.pop_back();
  // What reads an outer query's columns holds only for the attributes that those have now.
  if (!probe.correlated.empty()) return rows;

  CteModel model{.first = first, .orderings = {orderings_.begin() + first_ordering, orderings_.end()}, .rows = rows};
  for (Attribute attribute = first; attribute < dependencies_.attribute_count(); ++attribute) {
    effort_.keep(facts_[attribute].bytes());
    model.facts.push_back(facts_[attribute]);
    if (const auto identity = identities_.find(attribute); identity != identities_.end()) {
      model.identities.emplace_back(*identity);
    }
  }
  for (const Dependencies::Rule& rule : dependencies_.since(first_rule)) {
    effort_.keep(rule.bytes());
    model.rules.push_back(rule);
  }
  ctes_.emplace(&query, std::move(model));
  return rows;
}

RowModel::Relation RowModel::copy_of(const CteModel& model) {
  const std::size_t distance = dependencies_.attribute_count() - model.first;
  const auto moved = [&](Attributes attributes) {
    for (Attribute& attribute : attributes) attribute += distance;
    return attributes;
  };
  for (Facts facts : model.facts) {
    facts.owners = moved(std::move(facts.owners));
    facts.presence = moved(std::move(facts.presence));
    facts.total = {moved(std::move(facts.total.rows)), moved(std::move(facts.total.grain)),
                   facts.total.group + distance};
    facts.unit.attribute += distance;
    if (facts.repeated_by) *facts.repeated_by += distance;
    add(std::move(facts));
  }
  for (auto [attribute, identity] : model.identities) {
    identity.columns = moved(std::move(identity.columns));
    identity.names = moved(std::move(identity.names));
    for (Attributes& reference : identity.references) reference = moved(std::move(reference));
    identities_[attribute + distance] = std::move(identity);
  }
  for (const Dependencies::Rule& rule : model.rules) dependencies_.add(moved(rule.from), moved(rule.to));
  effort_.keep(model.orderings.size() * 4 * sizeof(Attribute));
  for (const auto& [low, high] : model.orderings) orderings_.emplace_back(low + distance, high + distance);
  return {moved(model.rows.outputs), moved(model.rows.grain)};
}

}  // namespace policy
