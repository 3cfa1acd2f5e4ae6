// PostgreSQL sorts to find equal values, and the rows then come in that order. So what a GROUP BY, DISTINCT, UNION,
// window or join compares cannot be hidden or masked above it.

#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

// The names that are hidden or masked, and those that the entry's `sql` computes them from, other than by an aggregate.
std::set<std::string> names_kept_back(const Listed& listed) {
  const View& view = listed.view;
  std::set<std::string> names(view.hide.begin(), view.hide.end());
  for (const Mask& mask : view.masks) names.insert(mask.column);
  if (view.show && listed.facts.governed && !listed.facts.governed->refusal) {
    const Resolution rules = listed.resolved_rules();
    for (const Output& output : rules.root().outputs) {
      if (!view.shows(output.name)) names.insert(output.name);
    }
  }
  for_each_filter_node(view, [&](const Node& node) {
    if (!node.is("ResTarget")) return;
    const std::string output(node["name"] ? node["name"].text() : node["val"]["fields"].last_name());
    if (!view.keeps_back(output)) return;
    names.insert(output);
    if (has_node(node, is_aggregate_call)) return;
    for_each_node(node, [&](const Node& input) {
      const std::string name(input["fields"].last_name());
      if (input.is("ColumnRef") && !listed.shows_raw(name)) names.insert(name);
    });
  });
  return names;
}

bool compares_any_of(const Node& select, const std::set<std::string>& names) {
  const auto may_be_one = [&](const Node& target) {
    if (!target.is("ResTarget")) return false;
    return ends_in_star(target["val"]) || names.contains(std::string(target["name"].text())) ||
           (!has_node(target, is_aggregate_call) && names_column(target, names));
  };
  const auto numbers_one = [&](const Node& item) {
    const auto position = static_cast<std::size_t>(item["ival"]["ival"].number());
    return item.is("A_Const") && position > 0 && may_be_one(select["targetList"].at(position - 1));
  };
  const bool is_distinct = select["distinctClause"] && select["distinctClause"].at(0).kind().empty();
  if (is_distinct && std::ranges::any_of(select["targetList"], may_be_one)) return true;
  if (select["larg"] && !(select["all"] && select["op"].text() == "SETOP_UNION") && has_node(select, may_be_one))
    return true;
  const auto sorts_by_one = [&](const Node& node) { return node.is("WindowDef") && names_column(node, names); };
  if (has_node(select, sorts_by_one)) return true;
  return std::ranges::any_of(std::array{"groupClause", "distinctClause"}, [&](const char* clause) {
    return names_column(select[clause], names) || has_node(select[clause], numbers_one);
  });
}

bool sql_sorts_by_a_secret(const Listed& listed) {
  const std::set<std::string> names = names_kept_back(listed);
  if (names.empty()) return false;
  bool sorts = false;
  for_each_filter_node(listed.view, [&](const Node& node) {
    sorts |= node.is("SelectStmt") && compares_any_of(node, names);
    if (const Lineage* lineage = listed.lineage_at(node)) {
      for (const ColumnLineage& column : lineage->columns) sorts |= column.orders_rows && names.contains(column.name);
    }
  });
  return sorts;
}

bool view_sorts_by_a_secret(const Listed& listed) {
  return listed.facts.lineage && std::ranges::any_of(listed.facts.lineage->columns, [&](const ColumnLineage& column) {
           return column.orders_rows && !listed.shows_raw(column.name);
         });
}

bool mask_sorts_by_a_secret(const Listed& listed) {
  const auto is_secret = [&](const Node& node) {
    return node.is("ColumnRef") && !listed.shows_raw(std::string(node["fields"].last_name()));
  };
  return listed.view.rules && has_node((*listed.view.rules->statement.select)["targetList"], [&](const Node& node) {
           return node.is("WindowDef") && has_node(node, is_secret);
         });
}

// An entry's own `sql` may read what other entries hide.
bool compares_a_secret(const Listed& listed) {
  const View& view = listed.view;
  std::set<std::string> names = view.sql.empty() ? std::set<std::string>() : names_kept_back(listed);
  if (listed.facts.lineage) {
    for (const ColumnLineage& column : listed.facts.lineage->columns) {
      if (view.keeps_back(column.name) && !column.origins.empty()) names.insert(column.origins[0].name);
    }
  }
  return std::ranges::any_of(listed.scans().all, [&](const Scan& scan) {
    const View* entry = view.sql.empty() ? listed.around.catalog.views.entry_for(scan.table) : nullptr;
    return scan.is_shown && std::ranges::any_of(scan.order_columns, [&](const std::string& name) {
             return (names.contains(name) || (entry != nullptr && entry->keeps_back(name))) &&
                    !listed.around.is_tenant_column(name);
           });
  });
}

}  // namespace

void add_order_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  const bool sorts = listed.view.sql.empty() ? view_sorts_by_a_secret(listed) : sql_sorts_by_a_secret(listed);
  if (!sorts && !mask_sorts_by_a_secret(listed) && !compares_a_secret(listed)) return;
  doubts.push_back(
      {"RULES_BYPASSED",
       listed.view.name +
           " groups, ranks or joins by a column that is hidden or masked, so the order of its rows tells of it.",
       "List a view without that column."});
}

}  // namespace policy
