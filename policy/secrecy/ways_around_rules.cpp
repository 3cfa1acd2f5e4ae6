// Rules belong to one entry, so the same values and rows may be reached without them: through a view, a partition, a
// parent, a generated column or a column of the table's row type. An entry's own `sql` is deliberate, and is let be.

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

using ColumnsKeptBack = std::map<RelationColumn, const View*>;

// The one column of a table that it is computed from, as trim(ssn) is, apart from those that the entry shows.
std::optional<RelationColumn> secret_input_of(const ColumnLineage& column, const Lineage& lineage, const View& view) {
  std::set<RelationColumn> inputs = column.sources;
  std::erase_if(inputs, [&](const RelationColumn& input) { return !lineage.tables.contains(input.relation); });
  for (const ColumnLineage& other : lineage.columns) {
    if (!view.shows(other.name) || view.mask_on(other.name) != nullptr) continue;
    for (const ScanColumn& origin : other.origins) inputs.erase(lineage.named(origin));
  }
  return inputs.size() == 1 ? std::optional(*inputs.begin()) : std::nullopt;
}

// The tables' columns that a view's entry names under `hide` or `mask`, where the table has no entry to speak for them.
ColumnsKeptBack kept_back_by_views(const Listed& listed) {
  const Views& views = listed.around.catalog.views;
  ColumnsKeptBack kept;
  for (const View& other : views) {
    if (!other.sql.empty() || (other.hide.empty() && other.masks.empty())) continue;
    const std::shared_ptr<const Lineage>& lineage = listed.around.relation_of(other).lineage;
    if (!lineage || lineage->relations.size() == 1) continue;
    for (const ColumnLineage& column : lineage->columns) {
      if (!base::contains(other.hide, column.name) && other.mask_on(column.name) == nullptr) continue;
      for (const ScanColumn& origin : column.origins) kept.emplace(lineage->named(origin), &other);
      if (const auto input = secret_input_of(column, *lineage, other)) kept.emplace(*input, &other);
    }
  }
  return kept;
}

void add_columns_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  const Lineage& lineage = *listed.facts.lineage;
  const bool is_a_plain_table = lineage.relations.size() == 1 && lineage.relatives.empty();
  const ColumnsKeptBack of_other_views = is_a_plain_table ? ColumnsKeptBack() : kept_back_by_views(listed);
  const auto keeper_of = [&](const RelationColumn& source) -> const View* {
    if (const View* entry = listed.around.catalog.views.entry_for(source.relation)) {
      return !entry->shows(source.column) || entry->mask_on(source.column) != nullptr ? entry : nullptr;
    }
    const auto found = of_other_views.find(source);
    return found == of_other_views.end() ? nullptr : found->second;
  };
  std::map<std::string, std::vector<std::string>> given_away;  // By the entry that keeps them back.
  for (const ColumnLineage& column : lineage.columns) {
    if (column.sources.empty() && lineage.relatives.empty()) continue;
    if (!listed.shows_raw(column.name)) continue;
    for (const RelationColumn& source : lineage.descent_of(column)) {
      if (const View* keeper = keeper_of(source))
        base::add_once(given_away[keeper->name], quote_identifier(column.name));
    }
  }
  for (const auto& [keeper, columns] : given_away) {
    doubts.push_back({"RULES_BYPASSED",
                      fmt::format("{} shows, in {}, what the entry of {} hides or masks.", listed.view.name,
                                  base::join(columns, ", ", 10), keeper),
                      "Hide or mask that here too."});
  }
}

// Whether each column that the other entry's condition names is here too: unchanged, under that name and from that
// relation.
bool has_columns_of(const Node& condition, const Lineage& lineage, const View& other) {
  return !has_node(condition, [&](const Node& node) {
    const ColumnLineage* column = node.is("ColumnRef") ? lineage.column(node["fields"].last_name()) : nullptr;
    if (column == nullptr)
      return node.is("ColumnRef") && !has_node(condition, [](const Node& each) { return each.is("SubLink"); });
    return !column->is_only_its_origins ||
           !base::contains(lineage.descent_of(*column), RelationColumn{other.id, column->name});
  });
}

// Whether a condition on the relation's columns holds for every place where it reads their tables. One on an
// employee does not cover the boss who is joined to them, or a window over all.
bool covers_every_scan(const Node& condition, const Lineage& lineage) {
  const bool tests_for_null = condition["nulltesttype"].text() == "IS_NULL";
  const auto leaves_open = [&](const std::vector<ScanColumn>& origins, std::size_t index) {
    const Scan& scan = lineage.scans.all[index];
    bool is_open = false;
    for (const ScanColumn& origin : origins) {
      if (origin.scan == index && origin.can_restrict) return false;
      const Name table = lineage.named(origin).relation;
      is_open |= (table == scan.table || lineage.relatives.contains({scan.table, table})) &&
                 !(tests_for_null && scan.null_columns.contains(origin.name));
    }
    return is_open && scan.is_shown;
  };
  return !has_node(condition, [&](const Node& node) {
    const ColumnLineage* column = node.is("ColumnRef") ? lineage.column(node["fields"].last_name()) : nullptr;
    for (std::size_t i = 0; column != nullptr && i < lineage.scans.all.size(); ++i) {
      if (leaves_open(column->origins, i)) return true;
    }
    return false;
  });
}

// Whether another filter means the same cannot be told, unless both keep to the tenant or both require a NULL.
bool repeats(const Node& condition, const Listed& listed, const View& other) {
  const Lineage& lineage = *listed.facts.lineage;
  const auto is_its_twin = [&](const Node* own) { return are_alike(*own, condition); };
  if (std::ranges::any_of(conjuncts(where_of(listed.view)), is_its_twin) && covers_every_scan(condition, lineage))
    return has_columns_of(condition, lineage, other);
  const auto is_of_its_rows = [&](const Scan& scan) {
    return scan.is_shown && (scan.table == other.id || lineage.relatives.contains({scan.table, other.id}));
  };
  const bool reads_it_directly = std::ranges::any_of(lineage.scans.all, is_of_its_rows);
  if (condition["nulltesttype"].text() == "IS_NULL") {
    return reads_it_directly && std::ranges::all_of(lineage.scans.all, [&](const Scan& scan) {
             return !is_of_its_rows(scan) ||
                    scan.null_columns.contains(std::string(condition["arg"]["fields"].last_name()));
           });
  }
  const std::optional<TenantSettings>& tenant = listed.around.catalog.tenant;
  if (!tenant ||
      TenantFilter(tenant->setting, listed.around.tenant_facts().functions).columns_tied_by(condition).empty())
    return false;
  return std::ranges::none_of(listed.scans_open_to_all(),
                              [&](const Scan* scan) { return !reads_it_directly || is_of_its_rows(*scan); });
}

std::string remedy_for_rows(const Listed& listed, const View& other) {
  if (!covers_every_scan(where_of(other), *listed.facts.lineage))
    return "List a view that itself leaves those rows out, wherever it reads them, and accept this finding for it.";
  const bool can_repeat_it = has_columns_of(where_of(other), *listed.facts.lineage, other);
  std::string remedy = can_repeat_it ? "Give it the same `where`."
                                     : "List a view that has the columns of that `where`, and give it the same.";
  if (filter_calls(other, {{"pg_catalog", "current_setting"}})) return remedy;
  return remedy + fmt::format(" If those rows are no secret, give {} `barrier: false`.", other.name);
}

// PostgreSQL sorts to find equal values, and the rows then come in that order.
void add_order_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  const auto tells = [&](const ColumnLineage& column) { return column.orders_rows && !listed.shows_raw(column.name); };
  if (std::ranges::none_of(listed.facts.lineage->columns, tells)) return;
  doubts.push_back(
      {"RULES_BYPASSED",
       listed.view.name + " groups by a column that is hidden or masked, so the order of its rows tells of it.",
       "List a view without that column."});
}

void add_rows_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  std::set<Name> sharing_rows = listed.facts.lineage->relations;
  for (const auto& [table, relative] : listed.facts.lineage->relatives) sharing_rows.insert(relative);
  for (const Name& relation : sharing_rows) {
    const View* other = listed.around.catalog.views.entry_for(relation);
    if (other == nullptr || other == &listed.view || other->where.empty() || !other->barrier) continue;
    const auto is_repeated = [&](const Node* condition) { return repeats(*condition, listed, *other); };
    if (std::ranges::all_of(conjuncts(where_of(*other)), is_repeated)) continue;
    doubts.push_back(
        {"RULES_BYPASSED",
         fmt::format("{} can show the rows that the entry of {} leaves out.", listed.view.name, other->name),
         remedy_for_rows(listed, *other)});
  }
}

}  // namespace

void add_ways_around_rules(const Listed& listed, std::vector<Doubt>& doubts) {
  if (!listed.view.sql.empty() || !listed.facts.lineage) return;
  const Catalog& catalog = listed.around.catalog;
  if (listed.facts.lineage->is_untraceable &&
      (catalog.tenant || std::ranges::any_of(catalog.views, &View::has_rules))) {
    doubts.push_back({"RULES_BYPASSED",
                      listed.view.name + " could show what is hidden elsewhere: it reads statistics, exports XML, or "
                                         "is too deeply nested to follow.",
                      "Take it out of the catalog."});
  }
  add_columns_given_away(listed, doubts);
  add_order_given_away(listed, doubts);
  add_rows_given_away(listed, doubts);
}

}  // namespace policy
