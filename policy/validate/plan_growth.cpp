#include "policy/validate/plan_growth.h"

#include <algorithm>

namespace policy {
namespace {

// Counts the nodes of a statement with every copy made. It errs upwards, and in floating point, so as not to overflow.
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

  double size_of(const Node& node) {
    if (node.is("SelectStmt")) return sizes_of(resolution_.query_of(node)).whole;
    if (node.is("ColumnRef")) {
      const Column* column = resolution_.column_of(node);
      return column != nullptr ? size_of(*column) : std::max(visible_rows_, 1.0);
    }
    double size = node.kind().empty() ? 0 : 1;
    for (const Node& child : node) size += size_of(child) * (node.is("A_Expr") ? copies_of(child.key(), node) : 1);
    return size;
  }

  static double copies_of(std::string_view side, const Node& comparison) {
    const std::string_view kind = comparison["kind"].text();
    if (kind.ends_with("BETWEEN_SYM")) return side == "lexpr" ? 4 : 2;
    if (side != "lexpr") return 1;
    if (kind.ends_with("BETWEEN")) return 2;
    if (kind != "AEXPR_IN") return 1;
    const auto is_compared_alone = [](const Node& item) { return !item.is("A_Const"); };
    return 1 + static_cast<double>(std::ranges::count_if(comparison["rexpr"]["items"], is_compared_alone));
  }

  bool is_inlined(const Node& cte) {
    const std::string_view choice = cte["ctematerialized"].text();
    return choice == "CTEMaterializeNever" || (choice != "CTEMaterializeAlways" && mentions_[&cte] == 1);
  }

  // Whether the planner may put the source's own text in its place.
  bool is_inlined(const Source& source) {
    const auto mention = statement_.cte_of.find(source.node);
    return source.query != nullptr && (mention == statement_.cte_of.end() || is_inlined(*mention->second));
  }

  double size_of(const Column& column) {
    if (column.source->node->is("JoinExpr")) return std::max(merged_columns_[column.source->node], 1.0);
    if (!is_inlined(*column.source)) return 1;
    const Query& query = *column.source->query;
    if ((*query.node)["limitCount"]["ival"] || (*query.node)["limitOffset"]["ival"]) return 1;
    const std::vector<double>& outputs = sizes_of(query).outputs;
    return column.position < outputs.size() ? outputs[column.position] : 1;
  }

  double size_of(const FromItem& item) {
    if (item.source == nullptr) {
      const double left = size_of(*item.left);
      const double right = size_of(*item.right);
      double& merged = merged_columns_[item.join];
      for (const auto& [one, other] : item.merged) merged = std::max(merged, size_of(*one) + size_of(*other));
      return left + right + merged + size_of((*item.join)["quals"]);
    }
    const Source& source = *item.source;
    const double text =
        source.node->is("RangeVar") && is_inlined(source) ? sizes_of(*source.query).whole : size_of(*source.node);
    for (const Column& column : source.columns) visible_rows_ += size_of(column);
    return text + static_cast<double>(source.columns.size());
  }

  const Sizes& sizes_of(const Query& query) {
    const auto [place, is_new] = sizes_.try_emplace(&query);
    Sizes& known = place->second;
    if (!is_new) return known;

    const Node& select = *query.node;
    const double outer_rows = visible_rows_;
    Sizes sizes;
    for (const Node& cte : select["withClause"]["ctes"]) {
      const double size = size_of(cte);
      (is_inlined(cte) ? inlined_ctes_ : sizes.whole) += size;
    }
    for (const FromItem* item : query.from) sizes.whole += size_of(*item);
    for (const Node& clause : select) {
      if (clause.key() != "withClause" && clause.key() != "fromClause") sizes.whole += size_of(clause);
    }
    const double only_row = select["valuesLists"].size() == 1 ? size_of(select["valuesLists"]) : 1;
    for (std::size_t i = 0; i < query.outputs.size(); ++i) {
      const Output& output = query.outputs[i];
      sizes.outputs.push_back(output.expression != nullptr ? size_of(*output.expression)
                              : output.column != nullptr   ? size_of(*output.column)
                              : query.left != nullptr      ? arm_output(*query.left, i) + arm_output(*query.right, i)
                                                           : only_row);
      if (query.left == nullptr && output.expression != nullptr) sizes.whole += sizes.outputs.back();
    }
    visible_rows_ = outer_rows;
    return known = std::move(sizes);
  }

  double arm_output(const Query& arm, std::size_t position) {
    const std::vector<double>& outputs = sizes_of(arm).outputs;
    return position < outputs.size() ? outputs[position] : 1;
  }

  const Statement& statement_;
  const Resolution& resolution_;
  std::unordered_map<const Node*, int> mentions_;
  std::unordered_map<const Query*, Sizes> sizes_;
  std::unordered_map<const Node*, double> merged_columns_;  // The largest that each join has by USING or NATURAL.
  double inlined_ctes_ = 0;                                 // Their definitions, which are kept beside the copies.
  double visible_rows_ = 0;  // All columns in scope, which is the most that a star or a whole row can stand for.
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
