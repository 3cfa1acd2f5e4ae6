// A hidden row that passes a comparison meets every step before the one that removes it, and can leave a trace there.

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/compared_columns.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

// Its equal values are alike, unlike 10 and 10.00, and a sum of them is not rounded.
bool is_exact(const ColumnFacts& column) {
  const std::string& type = column.type->base_name;
  const bool has_scale = type == "numeric" && base::contains(column.declared_type, '(');
  return !column.has_own_collation &&
         (has_scale || base::is_any_of(type, {"uuid", "text", "character varying"}) ||
          base::contains(std::array{Family::integer, Family::boolean, Family::moment, Family::enumeration},
                         family_of(column)));
}

// As coalesce(price, 0) does, which gives both 0 and 0.00.
bool may_compute_inexactly(const Node& node) {
  if (node.is("FuncCall")) return !is_aggregate_call(node) && node["funcname"].last_name() != "date_trunc";
  if (node.is("TypeCast")) return node["typeName"]["names"].last_name() != "date";
  return base::is_any_of(node.kind(), {"A_Expr", "CaseExpr", "CoalesceExpr", "MinMaxExpr", "SubLink"});
}

// One SELECT on one table, whose WHERE is all that removes rows.
bool rules_filter_only_at_scan(const Listed& listed) {
  const std::vector<const Lineage*> lineages = listed.lineages();
  int selects = 0;
  bool has_step =
      !listed.view.where.empty() || lineages.size() != 1 || !lineages[0]->tables.contains(lineages[0]->name);
  for_each_filter_node(listed.view, [&](const Node& node) {
    if (node.is("SelectStmt")) has_step |= ++selects > 1 || node["havingClause"] || node["fromClause"].size() > 1;
    has_step |= node.is("JoinExpr");
  });
  return !has_step;
}

// As RowLineage::depends_on_order. The types of the rules' values are not known here, but those of their inputs are.
bool rules_depend_on_order(const Listed& listed) {
  if (!listed.facts.governed || rules_filter_only_at_scan(listed)) return false;
  std::set<std::string> inexact;
  for (const auto& [view, relation] : listed.facts.governed->relations) {
    for (const ColumnFacts& column : relation->columns) {
      if (!is_exact(column)) inexact.insert(column.name);
    }
  }
  bool depends = false;
  bool merges = false;
  bool has_inexact = false;
  for_each_filter_node(listed.view, [&](const Node& node) {
    const bool is_steady =
        base::is_any_of(node["funcname"].last_name(), {"count", "min", "max", "sum", "avg", "bool_and", "bool_or"});
    const bool has_arms = node.is("SelectStmt") && node["larg"];
    depends |=
        node.is("WindowDef") || !node["distinctClause"].at(0).kind().empty() || (is_aggregate_call(node) && !is_steady);
    merges |= node["groupClause"] || node["distinctClause"] || is_aggregate_call(node) ||
              (has_arms && !(node["all"] && node["op"].text() == "SETOP_UNION"));
    has_inexact |= has_arms || node["valuesLists"] || node.is("RangeFunction") ||
                   has_node(node["targetList"], may_compute_inexactly) ||
                   (node.is("ColumnRef") && (ends_in_star(node) ? !inexact.empty() : names_column(node, inexact)));
  });
  return depends || (merges && has_inexact);
}

}  // namespace

bool filters_after_scan(const Listed& listed) {
  const std::vector<const Lineage*> lineages = listed.lineages();
  bool has_step = lineages.size() != 1;
  for_each_filter_node(listed.view, [&](const Node& node) {
    has_step |= node["groupClause"] || node["distinctClause"] || node["larg"] || node.is("WindowDef") ||
                node.is("RangeFunction") || node["valuesLists"] || node["sortClause"] ||
                base::is_any_of(node["subLinkType"].text(), {"EXISTS_SUBLINK", "ANY_SUBLINK"});
  });
  return has_step || std::ranges::any_of(lineages, [&](const Lineage* lineage) {
           return lineage->has_join || lineage->scans.all.size() != 1 || lineage->merges_rows ||
                  !lineage->is_repeatable || lineage->filters_after_order ||
                  (lineage->sorts_rows && listed.view.filters_rows());
         });
}

// A row that the scan of one table removes meets no sort.
bool hidden_row_can_break_a_tie(const Listed& listed) {
  return rules_depend_on_order(listed) || std::ranges::any_of(listed.row_sources(), [&](const Lineage* lineage) {
           return lineage->depends_on_order && (lineage->filters_after_order || lineage->has_join ||
                                                lineage->scans.all.size() > 1 || listed.view.filters_rows());
         });
}

}  // namespace policy
