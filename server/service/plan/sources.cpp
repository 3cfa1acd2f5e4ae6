#include "server/service/plan/sources.h"

#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "base/text.h"
#include "policy/parse/expressions.h"

namespace service {
namespace {

using nlohmann::json;
using policy::View;

// A node that gives rows and takes none, and where it stands.
struct RowSource {
  const json* node;
  std::size_t subqueries_above = 0;
  std::size_t depth = 0;
  bool is_in_cte = false;
};

bool is_other_source(const policy::Node& node) {
  return node.is("RangeFunction") || node.is("JsonTable") ||
         (node.is("SelectStmt") && !node["fromClause"] && !node["larg"]);
}

void add_row_sources(const RowSource& place, const Sources& sources, std::vector<RowSource>& found) {
  const json& node = *place.node;
  const bool is_table = node.contains("Relation Name");
  if (is_table || !(node.contains("Plans") || node.contains("Index Name"))) found.push_back(place);
  if (is_table && sources.views_scanned_by(node) == nullptr) return;
  for (const json& input : base::member(node, "Plans")) {
    const bool is_cte = base::text_at(input, "Subplan Name").starts_with("CTE ");
    add_row_sources({.node = &input,
                     .subqueries_above = place.subqueries_above + (input.contains("Subplan Name") && !is_cte ? 1 : 0),
                     .depth = place.depth + 1,
                     .is_in_cte = place.is_in_cte || is_cte},
                    sources, found);
  }
}

// A view's rows may come from no table of its own, but from a function, a CTE or a condition that is always false.
std::size_t room_for_others(const std::vector<RowSource>& found, const Sources& sources) {
  std::map<const View*, std::size_t> unscanned = sources.times_named;
  for (const RowSource& source : found) {
    const std::vector<const View*>* views = sources.views_scanned_by(*source.node);
    if (views == nullptr || source.is_in_cte) continue;
    for (const View* view : *views) unscanned.erase(view);
  }
  std::size_t room = sources.others;
  for (const auto& [view, times] : unscanned) room += times;
  return room;
}

}  // namespace

Sources::Sources(const policy::Statement& statement) : views(statement.views()), others(statement.cte_of.size()) {
  for (const policy::RelationUse& use : statement.relations) ++times_named[use.view];
  policy::for_each_node(*statement.select, [this](const policy::Node& node) {
    if (is_other_source(node)) ++others;
  });
}

const std::vector<const View*>* Sources::views_scanned_by(const json& node) const {
  const auto found = views_of.find({base::text_at(node, "Schema"), base::text_at(node, "Relation Name")});
  return found == views_of.end() ? nullptr : &found->second;
}

std::set<const json*> foreign_nodes(const json& top, const Sources& sources) {
  std::vector<RowSource> found;
  add_row_sources({&top}, sources, found);
  std::ranges::stable_sort(found, {}, [](const RowSource& one) { return std::pair(one.subqueries_above, one.depth); });

  // How many more nodes may scan each table, by its entry in views_of.
  std::map<const std::vector<const View*>*, std::size_t> room_in_table;
  for (const auto& [table, views] : sources.views_of) {
    for (const View* view : views) room_in_table[&views] += sources.times_named.at(view);
  }
  std::size_t other_room = room_for_others(found, sources);

  std::set<const json*> foreign;
  for (const RowSource& source : found) {
    const json& node = *source.node;
    std::size_t& room = node.contains("Relation Name") ? room_in_table[sources.views_scanned_by(node)] : other_room;
    if (room == 0) {
      foreign.insert(&node);
    } else {
      --room;
    }
  }
  return foreign;
}

}  // namespace service
