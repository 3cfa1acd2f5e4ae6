#include "base/text.h"
#include "policy/advice/row_model.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

bool has_aggregate(const Node& node) {
  if (node.is("SelectStmt")) return false;
  return (is_aggregate_call(node) && !node["over"]) || std::ranges::any_of(node, has_aggregate);
}

// The name of a customer or a product: a thing that other views refer to.
bool names_a_row(const View& view, const ColumnFacts& column) {
  const std::string name = base::ascii_lower(column.name);
  // A hash keeps different values different. Any other mask may not.
  if (const Mask* mask = view.mask_on(column.name); mask != nullptr && !mask->expression.empty()) return false;
  return !view.joined_from.empty() && values_of(view, column).empty() && !base::contains(view.key, column.name) &&
         (name.ends_with("name") || name.ends_with("title") || name.ends_with("email"));
}

bool returns_a_set(const Node& node) {
  if (node.is("SelectStmt")) return false;
  const std::string_view name = node["funcname"].last_name();
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return base::is_any_of(name, {"unnest", "regexp_matches", "jsonb_path_query"}) || name.starts_with("generate_") ||
         has("_each") || has("_elements") || has("_recordset") || has("_to_table") || has("_object_keys") ||
         std::ranges::any_of(node, returns_a_set);
}

}  // namespace

RowModel::Relation RowModel::relation(const Query& query) {
  constexpr std::size_t max_depth = 100;
  if (levels_.size() == max_depth) throw TooIntricate();
  Level level{query, add()};
  levels_.push_back(&level);
  const std::size_t rows = (*query.node)["valuesLists"].size();
  Relation result = query.left != nullptr ? set_operation(level)
                    : rows > 0            ? opaque(Identity::Kind::list, "the VALUES list", query.outputs.size())
                                          : select(level);
  const Node& limit = (*query.node)["limitCount"];
  if (rows == 1 ||
      (limit["ival"]["ival"].number() == 1 && (*query.node)["limitOption"].text() != "LIMIT_OPTION_WITH_TIES")) {
    dependencies_.add(level.correlated, result.grain);
  }
  levels_.pop_back();
  return result;
}

RowModel::Relation RowModel::select(Level& level) {
  const Node& select = *level.query.node;
  for (const FromItem* item : level.query.from) from_item(*item, level);
  note_null_tests(select["whereClause"], level);
  for (const auto& [a, b] : equalities(select["whereClause"], level)) equate(a, b);

  Attributes all_keys;
  for (const Node& item : select["groupClause"]) {
    const std::size_t count = all_keys.size();
    group_keys(item, level, all_keys);
    // ROLLUP, CUBE and GROUPING SETS also make groups without their keys.
    if (!item.is("GroupingSet"))
      level.group_keys.insert(level.group_keys.end(), all_keys.begin() + static_cast<long>(count), all_keys.end());
  }
  if (select["groupClause"] || select["havingClause"] || has_aggregate(select["targetList"])) level.group = add();

  Attributes outputs;
  for (const Output& each : level.query.outputs) {
    const std::size_t earlier = level.aggregates.size();
    outputs.push_back(output(each, level));
    for (const Node* call : std::span(level.aggregates).subspan(earlier)) level.outputs_of_aggregates[call] = &each;
  }
  value(select["havingClause"], level);
  for (const Node& sort : select["sortClause"]) item_value(sort["node"], level);
  for (const Node* call : std::exchange(level.aggregates, {})) check(*call, level, level.group_keys);
  if (level.group) collapse(level, *level.group, all_keys, outputs);
  for (const Node* call : std::exchange(level.windows, {})) check(*call, level, partition_of((*call)["over"], level));

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Node* expression = level.query.outputs[i].expression;
    if (expression == nullptr || !returns_a_set(*expression)) continue;
    const Relation list = opaque(Identity::Kind::list, quote_identifier(level.query.outputs[i].name), 1);
    outputs[i] = list.outputs[0];
    append(level.grain, list.grain);
  }

  if (const Node& distinct = select["distinctClause"]; distinct.at(0).size() > 0) {
    Attributes keys = level.correlated;
    for (const Node& item : distinct) keys.push_back(item_value(item, level));
    dependencies_.add(std::move(keys), level.grain);
  } else if (distinct) {
    collapse(level, add(), Attributes(outputs), outputs);
  }
  return {std::move(outputs), level.grain};
}

void RowModel::group_keys(const Node& item, Level& level, Attributes& keys) {
  if (!item.is("GroupingSet") && !item.is("RowExpr")) return keys.push_back(item_value(item, level));
  for (const Node& part : item[item.is("RowExpr") ? "args" : "content"]) group_keys(part, level, keys);
}

// GROUP BY or DISTINCT: from here on there is one row for each value of the keys.
void RowModel::collapse(Level& level, Attribute identity, const Attributes& keys, Attributes& outputs) {
  // Where a view has no key, some of these keys may follow from the others unknown to us.
  const Attributes owners = owners_of(keys);
  const bool is_understood =
      keys.size() <= 1 || std::ranges::none_of(owners, [&](Attribute owner) {
        return identities_[owner].kind == Identity::Kind::unkeyed && identities_[owner].references.empty();
      });
  identities_[identity] = {is_understood ? Identity::Kind::keyed : Identity::Kind::unkeyed, "the subquery", keys};
  identities_[identity].is_grouped = true;
  Attributes from = keys;
  append(from, level.correlated);
  dependencies_.add(std::move(from), {identity});
  dependencies_.add({identity}, keys);
  dependencies_.add({identity}, outputs);

  const Dependencies::Known settled = dependencies_.closure({identity}, level.first);
  Attributes new_owners = owners_of(level.correlated);
  new_owners.push_back(identity);
  for (Attribute& output : outputs) {
    const Facts& old = facts_[output];
    const bool keeps_its_rows = all_known(old.owners, settled) && !base::contains(old.owners, identity);
    const Attribute kept =
        add({keeps_its_rows ? old.owners : new_owners, old.presence, old.column, old.total, old.unit});
    dependencies_.add({output}, {kept});
    dependencies_.add({kept}, {output});
    output = kept;
  }
  level.grain = {identity};
}

RowModel::Relation RowModel::set_operation(Level& level) {
  const Node& node = *level.query.node;
  const std::vector<Relation> arms{relation(*level.query.left), relation(*level.query.right)};
  Relation result = opaque(Identity::Kind::unkeyed, "the subquery", level.query.outputs.size());
  if (!node["all"]) {
    dependencies_.add(result.outputs, result.grain);
    return result;
  }
  for (const Relation& arm : arms) {
    for (std::size_t i = 0; i < std::min(arm.outputs.size(), result.outputs.size()); ++i) {
      const Facts& part = facts_[arm.outputs[i]];
      Facts& whole = facts_[result.outputs[i]];
      if (!whole.repeated_by) whole.repeated_by = part.repeated_by;
      if (!whole.repeated_by) whole.repeated_by = repeater(part.owners, {}, arm.grain, level.first);
    }
  }
  return result;
}

void RowModel::from_item(const FromItem& item, Level& level) {
  if (item.join != nullptr) return join(item, level);
  Relation rows = source(*item.source, level);
  // A column that we cannot match to an output is some value of the same row.
  while (rows.outputs.size() < item.source->columns.size()) {
    dependencies_.add(rows.grain, {rows.outputs.emplace_back(add({rows.grain}))});
  }
  for (const Column& each : item.source->columns) columns_[&each] = rows.outputs[each.position];
  name_after(*item.source, rows);
  level.whole_rows[item.source->alias] = rows.outputs;
  append(level.grain, rows.grain);
}

// Messages call a subquery's rows and values what the query around it does.
void RowModel::name_after(const Source& source, const Relation& rows) {
  for (const Column& each : source.columns) facts_[rows.outputs[each.position]].column = &each;
  if (rows.grain.size() != 1 || source.alias.empty()) return;
  if (Identity& identity = identities_[rows.grain[0]]; identity.view == nullptr)
    identity.label = quote_identifier(source.alias);
}

RowModel::Relation RowModel::source(const Source& source, Level& level) {
  if (source.view != nullptr) return view(source);
  if (source.query != nullptr) {
    Relation rows = source.node->is("RangeVar") ? cte(*source.query) : relation(*source.query);
    if (!source.query->has_unknown_outputs) return rows;
  }
  value((*source.node)["functions"], level);
  const auto kind = returns_a_set((*source.node)["functions"]) ? Identity::Kind::list : Identity::Kind::unkeyed;
  Relation rows = opaque(kind, quote_identifier(source.alias), source.columns.size());
  if (kind != Identity::Kind::list && source.node->is("RangeFunction")) {
    has_assumed_ = true;
    dependencies_.add({}, rows.grain);
  }
  return rows;
}

RowModel::Relation RowModel::view(const Source& source) {
  const View& view = *source.view;
  const std::string alias = source.alias == view.id.name ? "" : " " + quote_identifier(source.alias);
  Relation rows = opaque(Identity::Kind::unkeyed, view.name + alias, source.columns.size());
  const auto attributes_of = [&](const std::vector<std::string>& names) {
    Attributes found;
    for (const Column& each : source.columns) {
      if (base::contains(names, each.facts->name)) found.push_back(rows.outputs[each.position]);
    }
    return found.size() == names.size() ? found : Attributes();
  };
  Identity& identity = identities_[rows.grain[0]];
  identity.view = &view;
  const auto add_key = [&](const std::vector<std::string>& names) {
    Attributes key = attributes_of(names);
    if (key.empty()) return;
    identity.kind = Identity::Kind::keyed;
    dependencies_.add(std::move(key), rows.grain);
  };
  effort_.spend((view.unique.size() + view.joins.size()) * source.columns.size());
  add_key(view.key);
  // Several rows may have NULL in a unique column. That matches nothing in a join, but it makes no key for a result.
  if (aim_ != Aim::key) std::ranges::for_each(view.unique, add_key);
  for (const Join& join : view.joins) identity.references.push_back(attributes_of(join.columns));
  for (const Column& each : source.columns) {
    if (view.key.size() == 1 && view.key[0] == each.facts->name && each.facts->readable) identity.key = &each;
    if (names_a_row(view, *each.facts)) identity.names.push_back(rows.outputs[each.position]);
  }
  note_units(source, rows);
  return rows;
}

RowModel::Relation RowModel::opaque(Identity::Kind kind, std::string label, std::size_t width) {
  Relation rows{.grain = {add()}};
  for (std::size_t i = 0; i < width; ++i) rows.outputs.push_back(add({rows.grain}));
  identities_[rows.grain[0]] = {kind, std::move(label), rows.outputs};
  dependencies_.add(rows.grain, rows.outputs);
  return rows;
}

void RowModel::join(const FromItem& item, Level& level) {
  const Attribute left_start = dependencies_.attribute_count();
  from_item(*item.left, level);
  const Attribute right_start = dependencies_.attribute_count();
  from_item(*item.right, level);
  const Attribute end = dependencies_.attribute_count();

  std::vector<std::pair<Attribute, Attribute>> pairs = equalities((*item.join)["quals"], level);
  for (const auto& [left, right] : item.merged) pairs.emplace_back(column(*left, level), column(*right, level));
  const std::string_view type = (*item.join)["jointype"].text();
  if (type == "JOIN_INNER") {
    for (const auto& [a, b] : pairs) equate(a, b);
    return;
  }

  // A side that may be all nulls follows from the other side. The reverse holds only in rows where it is present.
  const auto make_optional = [&](Attribute from, Attribute to) {
    const auto is_inside = [&](Attribute attribute) {
      const Attributes& owners = facts_[attribute].owners;
      effort_.spend(owners.size());
      return std::ranges::any_of(owners, [&](Attribute owner) { return owner >= from && owner < to; });
    };
    const Attribute present = add();
    effort_.keep((to - from) * 2 * sizeof(Attribute));
    for (const auto& [a, b] : pairs) {
      for (const auto& [inside, other] : {std::pair(a, b), std::pair(b, a)}) {
        if (!is_inside(inside)) continue;
        dependencies_.add({inside, present}, {other});
        if (type == "JOIN_FULL") continue;
        dependencies_.add({other}, {inside});
        dependencies_.add({present}, facts_[other].presence);
        dependencies_.add({present}, facts_[inside].presence);
      }
    }
    for (Attribute attribute = from; attribute < to; ++attribute) facts_[attribute].presence.push_back(present);
  };
  if (type != "JOIN_RIGHT") make_optional(right_start, end);
  if (type != "JOIN_LEFT") make_optional(left_start, right_start);

  if (aim_ != Aim::outer_joins || type == "JOIN_FULL") return;
  Attributes kept;
  Attributes optional;
  for (const Attribute identity : level.grain) {
    const bool is_optional =
        type == "JOIN_LEFT" ? identity >= right_start : identity >= left_start && identity < right_start;
    (is_optional ? optional : kept).push_back(identity);
  }
  if (repeater(kept, {}, optional, level.first)) outer_joins_to_many_.push_back(&item);
}

// Also notes what the condition's other parts say.
std::vector<std::pair<Attribute, Attribute>> RowModel::equalities(const Node& condition, Level& level) {
  std::vector<std::pair<Attribute, Attribute>> pairs;
  for (const Expr* part : conjuncts(bound_.of(condition))) {
    Attributes inputs;
    std::string signature;
    read(*part->node, level, inputs, nullptr, signature);
    for (const Attribute input : inputs) facts_[input].is_in_a_condition = true;
    if (!part->compares_two_values() || part->is_negated || part->name[0] == '~') continue;
    const Attribute left = value(*part->first().node, level);
    const Attribute right = value(*part->second().node, level);
    (part->name == "=" ? pairs : orderings_)
        .push_back(part->name[0] == '>' ? std::pair(right, left) : std::pair(left, right));
  }
  return pairs;
}

// IS NULL on the key or the joined column of an outer join's optional side keeps only the rows without a match.
void RowModel::note_null_tests(const Node& condition, Level& level) {
  for (const Expr* part : conjuncts(bound_.of(condition))) {
    if (!part->is(Expr::Kind::comparison, "IS NULL")) continue;
    const Attribute tested = value(*part->first().node, level);
    const Facts& facts = facts_[tested];
    if (part->is_negated) {
      dependencies_.add({}, facts.presence);
    } else {
      dependencies_.add({}, facts.is_in_a_condition && !facts.presence.empty() ? facts.owners : Attributes{tested});
    }
  }
}

void RowModel::equate(Attribute a, Attribute b) {
  dependencies_.add({a}, {b});
  dependencies_.add({b}, {a});
  dependencies_.add({}, facts_[a].presence);
  dependencies_.add({}, facts_[b].presence);
}

}  // namespace policy
