#include "policy/rewrite/grouping.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

// These have no equality, and a row has none if one of its fields has none.
bool can_be_grouped(const Column& column) {
  const std::string_view type = column.facts->type->base_name;
  return column.shape.kind != Shape::Kind::row &&
         !base::is_any_of(type.substr(0, type.find('[')), {"box", "circle", "json", "jsonpath", "line", "lseg", "path",
                                                           "pg_snapshot", "point", "polygon", "txid_snapshot", "xml"});
}

// Whether it is an aggregate, all of whose arguments are evaluated before grouping.
bool reads_each_row(const Node& node) {
  if (node.is("JsonArrayAgg") || node.is("JsonObjectAgg")) return !node["constructor"]["over"];
  return is_aggregate_call(node) && !node["over"] && !node["agg_within_group"];
}

// One source, in a query that groups by its key.
class KeyGrouping {
 public:
  KeyGrouping(const Original& original, const Mentions& mentions, Edits& edits, const Query& query,
              const Source& source)
      : resolution_(original.resolution), mentions_(mentions), edits_(edits), query_(query), source_(source) {}

  void apply() {
    const Node* key_item = item_of_the_key();
    if (key_item == nullptr) return;
    const Node& select = *query_.node;
    for (const Node& target : select["targetList"]) visit_target(target["val"]);
    for (const char* clause : {"havingClause", "windowClause", "sortClause", "distinctClause"}) visit(select[clause]);
    if (added_.empty()) return;
    edits_.insert_before(edits_.token_at(*key_item), SplicedSql().add(' ' + base::join(added_) + ", ", *key_item));
  }

 private:
  // One of the items of GROUP BY that make up the key; null unless the whole key is there.
  const Node* item_of_the_key() {
    for (const Node& item : (*query_.node)["groupClause"]) note_grouped(item, item);
    const Node* found = nullptr;
    for (const Column& column : source_.columns) {
      if (!column.facts->is_in_primary_key) continue;
      const auto item = grouped_.find(&column);
      if (item == grouped_.end() || item->second == nullptr) return nullptr;
      found = item->second;
    }
    return found;
  }

  // A column under ROLLUP or the like is no part of the key, and adding it would take away its subtotals.
  void note_grouped(const Node& part, const Node& item) {
    if (const Node& parts = parts_of(part)) {
      for (const Node& each : parts) note_grouped(each, item);
    } else if (const Column* column = column_meant_by(part)) {
      if (const Node*& found = grouped_[column]; is_in_every_set(*column, item)) found = &item;
    } else {
      const Output* output = resolution_.output_of(part);
      grouped_expressions_.push_back(output != nullptr && output->expression != nullptr ? output->expression : &part);
    }
  }

  static const Node& parts_of(const Node& item) {
    return item["row_format"].text() == "COERCE_IMPLICIT_CAST" ? item["args"] : item["content"];
  }

  bool is_in_every_set(const Column& column, const Node& item) const {
    const auto has_it = [&](const Node& part) { return is_in_every_set(column, part); };
    if (item.is("GroupingSet"))
      return item["kind"].text() == "GROUPING_SET_SETS" && std::ranges::all_of(parts_of(item), has_it);
    return column_meant_by(item) == &column || std::ranges::any_of(parts_of(item), has_it);
  }

  const Column* column_meant_by(const Node& item) const {
    const Output* output = resolution_.output_of(item);
    if (output == nullptr) return resolution_.column_of(item);
    return output->expression != nullptr ? resolution_.column_of(*output->expression) : output->column;
  }

  void visit_target(const Node& value) {
    if (!value.is("ColumnRef") || !ends_in_star(value)) return visit(value);
    const std::size_t parts = value["fields"].size();
    if (parts > 1 && resolution_.owner_of(value) != &source_) return;
    for (const Column& column : source_.columns) {
      if (can_be_grouped(column)) add(column, name_of(column));
    }
    const bool is_its_alone =
        parts == 2 || (parts == 1 && query_.from.size() == 1 && query_.from[0]->source != nullptr);
    const bool keeps_its_name = mentions_.alias_of(source_) == quote_identifier(source_.alias);
    if (is_its_alone && keeps_its_name && !std::ranges::all_of(source_.columns, can_be_grouped)) spell_out(value);
  }

  void visit(const Node& node) {
    if (reads_each_row(node) && !is_in_subquery_) return;
    // PostgreSQL finds such an expression whole, and makes it NULL in the subtotals that leave it out.
    const auto is_it = [&](const Node* grouped) { return is_same_expression(*grouped, node); };
    if (!is_in_subquery_ && std::ranges::any_of(grouped_expressions_, is_it)) return;
    if (node.is("ColumnRef")) return visit_reference(node);
    const bool was_in_subquery = std::exchange(is_in_subquery_, is_in_subquery_ || node.is("SelectStmt"));
    for (const Node& child : node) visit(child);
    is_in_subquery_ = was_in_subquery;
  }

  bool is_same_expression(const Node& a, const Node& b) const {
    if (const Column* column = resolution_.column_of(a)) return column == resolution_.column_of(b);
    const auto are_same = [this](const Node& x, const Node& y) {
      return x.key() == "location" || is_same_expression(x, y);
    };
    return a.kind() == b.kind() && a.text() == b.text() && std::ranges::equal(a, b, are_same);
  }

  void visit_reference(const Node& reference) {
    const Column* column = resolution_.column_of(reference);
    const bool is_owner = resolution_.owner_of(reference) == &source_;
    if (column == nullptr && is_owner) {
      for (const Column& each : source_.columns) add(each, name_of(each));
      base::add_once(added_, mentions_.alias_of(source_) + ".*");
    } else if (column == nullptr || column->source != &source_ ||
               (grouped_.contains(column) && !can_be_grouped(*column))) {
      return;
    } else if (can_be_grouped(*column)) {
      add(*column, is_owner ? name_of(*column) : spelling_of(reference));
    } else {
      const std::size_t first = edits_.token_at(reference);
      edits_.insert_before(first, SplicedSql().add(before_sole_value(*column), reference));
      edits_.insert_before(edits_.after_name(first, reference["fields"].size()),
                           SplicedSql().add(after_sole_value(*column, reference["fields"].last_name()), reference));
    }
  }

  void spell_out(const Node& star) {
    std::vector<std::string> targets;
    targets.reserve(source_.columns.size());
    for (const Column& column : source_.columns) {
      targets.push_back(can_be_grouped(column)
                            ? name_of(column)
                            : before_sole_value(column) + name_of(column) + after_sole_value(column, column.name));
    }
    const std::size_t first = edits_.token_at(star);
    edits_.replace(first, edits_.after_name(first, star["fields"].size()),
                   SplicedSql().add(' ' + base::join(targets) + ' ', star));
  }

  // The group's one value of a column that cannot be grouped. The subquery gives it the column's name.
  // An array of arrays cannot be taken apart again, and text keeps less in memory; but a cast needs an allowed type.
  static bool goes_through_text(const Column& column) {
    const std::string_view type = column.facts->type->base_name;
    return builtin_types().contains(type.substr(0, type.find('[')));
  }
  static std::string before_sole_value(const Column& column) {
    return goes_through_text(column) ? " (SELECT pg_catalog.min(" : " (SELECT (pg_catalog.array_agg(";
  }
  static std::string after_sole_value(const Column& column, std::string_view name) {
    const std::string end =
        goes_through_text(column) ? "::pg_catalog.text)::pg_catalog." + column.facts->type->base_name : "))[1]";
    return fmt::format("\n{} AS {}) ", end, quote_identifier(name));
  }

  void add(const Column& column, std::string spelling) {
    if (grouped_.try_emplace(&column, nullptr).second) added_.push_back(std::move(spelling));
  }

  std::string name_of(const Column& column) const {
    return mentions_.alias_of(source_) + '.' + quote_identifier(column.name);
  }

  const Resolution& resolution_;
  const Mentions& mentions_;
  Edits& edits_;
  const Query& query_;
  const Source& source_;
  std::unordered_map<const Column*, const Node*> grouped_;  // With its item, if that is in every grouping set.
  std::vector<const Node*> grouped_expressions_;
  std::vector<std::string> added_;
  bool is_in_subquery_ = false;  // Where an aggregate may be the subquery's own.
};

}  // namespace

void keep_grouping_by_keys(const Original& original, const Mentions& mentions, Edits& edits) {
  for (const Query& query : original.resolution.queries()) {
    if (!(*query.node)["groupClause"]) continue;
    for (const Source* source : sources_in(query)) {
      original.deadline.check();
      if (mentions.is_replaced(*source)) KeyGrouping(original, mentions, edits, query, *source).apply();
    }
  }
}

}  // namespace policy
