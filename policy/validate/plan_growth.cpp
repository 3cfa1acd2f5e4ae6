#include "policy/validate/plan_growth.h"

#include <algorithm>

#include "policy/parse/expressions.h"

namespace policy {
namespace {

double copies_of(const Node& part, const Node& whole) {
  constexpr double fields_of_a_wide_row = 16;
  if (whole.is("A_Indirection")) return part.key() == "arg" && ends_in_star(whole) ? fields_of_a_wide_row : 1;
  if (!whole.is("A_Expr")) return 1;
  const std::string_view kind = whole["kind"].text();
  if (kind.ends_with("BETWEEN_SYM")) return part.key() == "lexpr" ? 4 : 2;
  if (part.key() != "lexpr") return 1;
  if (kind.ends_with("BETWEEN")) return 2;
  if (kind != "AEXPR_IN") return 1;
  // Beside a column, the constants mostly become one array.
  const auto is_compared_alone = [&](const Node& item) { return !item.is("A_Const") || !part.is("ColumnRef"); };
  return 1 + static_cast<double>(std::ranges::count_if(whole["rexpr"]["items"], is_compared_alone));
}

// Estimates the nodes of a statement with every copy made, in floating point so as not to overflow.
class Expansion {
 public:
  Expansion(const Statement& statement, const Resolution& resolution) : statement_(statement), resolution_(resolution) {
    for (const auto& [mention, cte] : statement.cte_of) ++mentions_[cte];
  }

  double size() {
    const double root = size_of(*statement_.select);
    return root + inlined_ctes_;
  }

 private:
  struct Sizes {
    double whole = 0;
    std::vector<double> outputs;
  };

  struct Row {
    std::string_view alias;
    double size;
  };

  double size_of(const Node& node) {
    if (node.is("SelectStmt")) return sizes_of(resolution_.query_of(node)).whole;
    if (node.is("ColumnRef")) {
      const Column* column = resolution_.column_of(node);
      return column != nullptr ? size_of(*column) : size_of_row(node["fields"]);
    }
    if (node.is("RangeVar")) {
      const auto mention = statement_.cte_of.find(&node);
      if (mention == statement_.cte_of.end() || !is_inlined(*mention->second)) return 1;
      return size_of((*mention->second)["ctequery"]);
    }
    double size = node.kind().empty() ? 0 : 1;
    for (const Node& child : node) size += size_of(child) * copies_of(child, node);
    return size;
  }

  double size_of(const Column& column) {
    if (column.source->node->is("JoinExpr")) return std::max(merged_columns_[column.source->node], 1.0);
    const Query* query = column.source->query;
    const auto mention = statement_.cte_of.find(column.source->node);
    if (query == nullptr || (mention != statement_.cte_of.end() && !is_inlined(*mention->second))) return 1;
    if ((*query->node)["limitCount"]["ival"] || (*query->node)["limitOffset"]["ival"]) return 1;
    return size_of_output(*query, column.position);
  }

  // Of the source that it names. A bare star, or a join's alias, can stand for all that are in scope.
  double size_of_row(const Node& fields) const {
    double named = 0;
    double all = 1;
    for (const Row& row : rows_in_scope_) {
      if (row.alias == fields.at(0).string()) named = std::max(named, row.size);
      all += row.size;
    }
    return named > 0 ? named : all;
  }

  double size_of_output(const Query& query, std::size_t position) {
    const std::vector<double>& outputs = sizes_of(query).outputs;
    return position < outputs.size() ? outputs[position] : 1;
  }

  bool is_inlined(const Node& cte) {
    const std::string_view choice = cte["ctematerialized"].text();
    const int mentions = mentions_[&cte];
    return choice != "CTEMaterializeAlways" && (mentions == 1 || (mentions > 1 && choice == "CTEMaterializeNever"));
  }

  // Returns how many columns that adds.
  std::size_t bring_into_scope(const FromItem& item) {
    if (item.source == nullptr) {
      const std::size_t left = bring_into_scope(*item.left);
      const std::size_t right = bring_into_scope(*item.right);
      double& merged = merged_columns_[item.join];
      for (const auto& [one, other] : item.merged) merged = std::max(merged, size_of(*one) + size_of(*other));
      return left + right;
    }
    double size = 1;
    for (const Column& column : item.source->columns) size += size_of(column);
    rows_in_scope_.push_back({item.source->alias, size});
    return item.source->columns.size();
  }

  const Sizes& sizes_of(const Query& query) {
    const auto [place, is_new] = sizes_.try_emplace(&query);
    Sizes& known = place->second;
    if (!is_new) return known;

    const Node& select = *query.node;
    const std::size_t outer_rows = rows_in_scope_.size();
    Sizes sizes;
    for (const Node& cte : select["withClause"]["ctes"]) {
      const double size = size_of(cte);
      (is_inlined(cte) ? inlined_ctes_ : sizes.whole) += size;
    }
    for (const FromItem* item : query.from) sizes.whole += static_cast<double>(bring_into_scope(*item));
    for (const Node& clause : select) sizes.whole += clause.key() == "withClause" ? 0 : size_of(clause);
    const double only_row = select["valuesLists"].size() == 1 ? size_of(select["valuesLists"]) : 1;
    for (const Output& output : query.outputs) {
      const std::size_t position = sizes.outputs.size();
      double size = only_row;
      if (const Node* value = output.expression) size = size_of(ends_in_star(*value) ? (*value)["arg"] : *value);
      if (output.column != nullptr) size = size_of(*output.column);
      if (query.left != nullptr) size = size_of_output(*query.left, position) + size_of_output(*query.right, position);
      sizes.outputs.push_back(size);
    }
    rows_in_scope_.resize(outer_rows);
    return known = std::move(sizes);
  }

  const Statement& statement_;
  const Resolution& resolution_;
  std::unordered_map<const Node*, int> mentions_;
  std::unordered_map<const Query*, Sizes> sizes_;
  std::unordered_map<const Node*, double> merged_columns_;  // The largest that each join has by USING or NATURAL.
  std::vector<Row> rows_in_scope_;
  double inlined_ctes_ = 0;  // Their definitions, which are kept beside the copies.
};

}  // namespace

void refuse_growing_plans(const Statement& statement, const Resolution& resolution) {
  constexpr double most_copied_nodes = 1'000'000;
  const double size = Expansion(statement, resolution).size();
  if (size <= most_copied_nodes + static_cast<double>(statement.tree->node_count())) return;
  throw base::Error(base::Code::input_too_large,
                    "PostgreSQL would copy this statement's nested parts too often to plan it.",
                    "Nest less, or write the steps as WITH name AS MATERIALIZED (…), which is not copied.");
}

}  // namespace policy
