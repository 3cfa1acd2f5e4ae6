#include "base/text.h"
#include "policy/advice/row_model.h"
#include "policy/parse/expressions.h"

namespace policy {

Attribute RowModel::add(Facts facts) {
  effort_.keep(facts.bytes());
  facts_.push_back(std::move(facts));
  return dependencies_.add_attribute();
}

// Expressions that are written alike are one attribute, so GROUP BY finds its match in the select list.
Attribute RowModel::value(const Node& expression, Level& level) {
  const Node& bare = without_casts(expression);
  if (const std::optional<Attribute> simple = leaf(bare, level)) return *simple;
  Attributes inputs;
  Attributes measured;
  std::string signature;
  read(bare, level, inputs, &measured, signature);
  if (const auto found = level.expressions.find(signature); found != level.expressions.end()) return found->second;
  effort_.keep(signature.size());
  Facts facts{owners_of(measured)};
  if (!measured.empty()) facts.column = facts_[measured[0]].column;
  if (measured.size() == 1) {
    facts.repeated_by = facts_[measured[0]].repeated_by;
    facts.total = facts_[measured[0]].total;
  }
  facts.unit = unit_of(expression, inputs, measured);
  const Attribute attribute = add(std::move(facts));
  // upper(currency) names a currency as well as the column does.
  if (aim_ == Aim::warnings && inputs.size() == 1 && facts_[inputs[0]].is_a_unit && &under_respelling(bare) != &bare) {
    dependencies_.add({attribute}, inputs);
  }
  dependencies_.add(std::move(inputs), {attribute});
  return level.expressions[signature] = attribute;
}

Attribute RowModel::output(const Output& output, Level& level) {
  return output.expression != nullptr ? value(*output.expression, level) : column(*output.column, level);
}

Attribute RowModel::item_value(const Node& item, Level& level) {
  const Output* named = resolution_.output_of(item);
  return named != nullptr ? output(*named, level) : value(item, level);
}

Attribute RowModel::column(const Column& column, Level& level) {
  auto found = columns_.find(&column);
  if (found == columns_.end()) {
    // What a FULL JOIN merged is a value of the whole joined row.
    const Attribute merged = add({level.grain});
    dependencies_.add(level.grain, {merged});
    return merged;
  }
  for (Level* open : levels_) {
    effort_.spend(1 + open->correlated.size());
    if (found->second < open->first) base::add_once(open->correlated, found->second);
  }
  return found->second;
}

// `measured` leaves out what only chooses between values, as the conditions of a CASE do.
void RowModel::read(const Node& node, Level& level, Attributes& inputs, Attributes* measured, std::string& signature) {
  effort_.spend(Effort::steps_for_a_node + node.text().size());
  if (const std::optional<Attribute> simple = leaf(node, level)) {
    inputs.push_back(*simple);
    if (measured != nullptr) measured->push_back(*simple);
    signature += '#' + std::to_string(*simple);
    return;
  }
  signature.append(node.kind()).append("(").append(node.text());
  for (const Node& child : node) {
    if (child.key() == "location") continue;
    const bool only_chooses =
        (node.is("CaseWhen") && child.key() == "expr") || (node.is("CaseExpr") && child.key() == "arg");
    read(child, level, inputs, only_chooses ? nullptr : measured, signature.append(child.key()));
  }
  signature += ')';
}

std::optional<Attribute> RowModel::leaf(const Node& node, Level& level) {
  if (node.is("ColumnRef")) {
    if (const Column* known = resolution_.column_of(node)) return column(*known, level);
  } else if (!node.is("SelectStmt") && !is_aggregate_call(node) && !(node.is("FuncCall") && node["over"])) {
    return std::nullopt;
  }
  if (const auto seen = level.leaves.find(&node); seen != level.leaves.end()) return seen->second;
  if (node.is("SelectStmt")) return level.leaves[&node] = subquery(node, level);
  if (node["over"]) return level.leaves[&node] = window(node, level);
  if (node.is("FuncCall")) return level.leaves[&node] = aggregate(node, level);

  const auto row = level.whole_rows.find(node["fields"].at(0).string());
  const Attributes owners = row != level.whole_rows.end() ? owners_of(row->second) : level.grain;
  const Attribute attribute = add({owners});
  dependencies_.add(owners, {attribute});
  return level.leaves[&node] = attribute;
}

Attribute RowModel::aggregate(const Node& call, Level& level) {
  level.aggregates.push_back(&call);
  const Facts& measure = facts_[measure_of(call, level)];
  Facts facts{level.group ? Attributes{*level.group} : level.grain};
  if (depends_on_unit(call)) facts.unit = measure.unit;
  const std::string_view name = call["funcname"].last_name();
  const bool is_own_data = std::ranges::all_of(measure.owners, [&](Attribute owner) { return owner >= level.first; });
  if (level.group && is_own_data && base::is_any_of(name, {"sum", "count"})) {
    facts.total = name == "sum" && !measure.total.rows.empty() ? measure.total : Total{measure.owners};
    append(facts.total.grain, level.grain);
    facts.total.group = *level.group;
  }
  const Attributes owners = facts.owners;
  const Attribute attribute = add(std::move(facts));
  dependencies_.add(owners, {attribute});
  return attribute;
}

Attribute RowModel::measure_of(const Node& call, Level& level) {
  const Node& arguments = call[call["agg_within_group"] ? "agg_order" : "args"];
  return value(arguments.size() == 1 ? arguments.at(0) : arguments, level);
}

// All that an aggregate reads, in its conditions too.
Attributes RowModel::inputs_of(const Node& call, Level& level) {
  Attributes inputs;
  std::string signature;
  for (const std::string_view part : {"args", "agg_filter"}) read(call[part], level, inputs, nullptr, signature);
  return inputs;
}

// Its value follows from the outer columns that it reads. What its conditions say holds only inside it.
Attribute RowModel::subquery(const Node& select, Level& level) {
  const std::size_t mark = dependencies_.mark();
  Level probe{level.query, dependencies_.attribute_count()};
  levels_.push_back(&probe);
  relation(resolution_.query_of(select));
  levels_.pop_back();
  dependencies_.forget_since(mark);
  const Attribute attribute = add({owners_of(probe.correlated)});
  dependencies_.add(probe.correlated, {attribute});
  return attribute;
}

Attribute RowModel::window(const Node& call, Level& level) {
  const Attributes rows = level.group ? Attributes{*level.group} : level.grain;
  value(call["args"], level);
  if (is_aggregate_call(call)) level.windows.push_back(&call);
  const Attribute attribute = add({rows});
  dependencies_.add(rows, {attribute});
  // As in WHERE rank = 1, which keeps one row of each partition.
  if (base::is_any_of(call["funcname"].last_name(), {"row_number", "rank", "dense_rank"})) {
    has_assumed_ |= call["funcname"].last_name() != "row_number";
    Attributes place = partition_of(call["over"], level);
    append(place, level.correlated);
    place.push_back(attribute);
    dependencies_.add(std::move(place), rows);
  }
  return attribute;
}

Attributes RowModel::partition_of(const Node& window, Level& level) {
  const Node* definition = &window;
  std::string_view wanted = window[window["refname"] ? "refname" : "name"].text();
  // A named window can only build on an earlier one.
  const Node& named = (*level.query.node)["windowClause"];
  effort_.spend(named.size() * Effort::steps_for_a_node);
  for (std::size_t i = named.size(); i-- > 0 && !(*definition)["partitionClause"];) {
    if (named.at(i)["name"].text() != wanted) continue;
    definition = &named.at(i);
    wanted = (*definition)["refname"].text();
  }
  Attributes keys;
  for (const Node& key : (*definition)["partitionClause"]) keys.push_back(value(key, level));
  return keys;
}

Attributes RowModel::owners_of(const Attributes& values) const {
  Attributes owners;
  for (const Attribute each : values) {
    effort_.spend(facts_[each].owners.size() * (1 + owners.size() / 4));
    for (const Attribute owner : facts_[each].owners) base::add_once(owners, owner);
  }
  return owners;
}

std::string RowModel::label_of(const Attributes& identities) const {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> labels;
  for (const Attribute identity : identities) {
    if (labels.size() > most_named) break;
    if (const auto found = identities_.find(identity); found != identities_.end())
      labels.push_back(found->second.label);
  }
  return base::abbreviate(base::join(labels, " joined to ", most_named), 200);
}

}  // namespace policy
