#include <fmt/core.h>

#include <span>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/advice/nouns.h"
#include "policy/advice/row_model.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

struct Loss {
  const Column* column = nullptr;  // That of the condition.
  std::string message;
};

// Follows the rows that one outer join keeps without a match, through the rest of its query.
class UnmatchedRows {
 public:
  // `path` leads from an item of FROM down to the join's optional side.
  UnmatchedRows(const BoundStatement& bound, const Query& query, std::span<const FromItem* const> path, Effort& effort)
      : bound_(bound),
        query_(query),
        side_(*path.back()),
        join_(*path[path.size() - 2]),
        effort_(effort),
        nulls_(null_where(effort, [this](const Column& column) { return absent_.contains(column.source); })) {
    add_absent(side_);
    own_ = absent_;
    for (std::size_t i = path.size() - 2; i-- > 0 && !is_past_following_;) pass(*path[i], *path[i + 1]);
  }
  UnmatchedRows(const UnmatchedRows&) = delete;
  UnmatchedRows& operator=(const UnmatchedRows&) = delete;

  const FromItem& join() const { return join_; }

  // If a condition removes them, and that looks like a slip.
  std::optional<Loss> loss() const {
    const std::vector<const Expr*> conditions = parts_of("whereClause");
    const auto asks_for_a_match = [&](const Expr* part) {
      return part->name == "IS NULL" && nulls_.rejects_null(*part) != nullptr;
    };
    if (std::ranges::any_of(conditions, asks_for_a_match)) return std::nullopt;
    const Lookup lookup = kind_of_lookup();
    if (lookup == Lookup::certain) return std::nullopt;
    if (inner_join_column_ != nullptr) {
      return Loss{inner_join_column_,
                  fmt::format("The inner join on {} removes the rows that the outer join before it kept without a "
                              "match. To keep them, make it a LEFT JOIN too.",
                              spelled(*inner_join_column_))};
    }
    for (const Expr* part : conditions) {
      const Column* column = is_past_following_ ? nullptr : column_in(nulls_.rejects_null(*part));
      if (column == nullptr) continue;
      if (lookup == Lookup::optional && picks_values(part)) return std::nullopt;
      // In the ON of a later join, the condition would no longer filter the rows of this one.
      const char* cure = own_.contains(column->source) ? "filter in ON or in a subquery"
                                                       : "join and filter the optional views in one subquery";
      return Loss{column,
                  fmt::format("The condition on {} in WHERE removes the rows that the outer join kept without a "
                              "match. To keep them, {}; if they should go, write a plain JOIN.",
                              spelled(*column), cure)};
    }
    return std::nullopt;
  }

  // The message, if count(*) counts them and may be meant to count their matches.
  std::optional<std::string> miscount() const {
    if (is_past_following_ || join_.is_optional(&side_ == join_.left ? *join_.right : *join_.left)) return std::nullopt;
    if (!counts_them() || sets_them_apart()) return std::nullopt;
    if (std::ranges::any_of(parts_of("havingClause"), needs_two)) return std::nullopt;
    const Column* column = column_in(nulls_.rejects_null(join_, bound_));
    return fmt::format(
        "count(*) gives 1, not 0, for a row that the outer join kept without a match. To count the matches, write "
        "count({}).",
        column != nullptr ? spelled(*column) : "a column of the joined side");
  }

 private:
  // Whether the join follows a declared one to its one row, and whether that row is always there.
  enum class Lookup { none, optional, certain };

  static const Column* column_in(const Expr* blamed) { return blamed != nullptr ? blamed->column : nullptr; }
  std::vector<const Expr*> parts_of(std::string_view clause) const {
    return conjuncts(bound_.of((*query_.node)[clause]));
  }

  void add_absent(const FromItem& item) {
    item.for_each([&](const FromItem& each) {
      effort_.spend(Effort::steps_for_a_node);
      if (each.source != nullptr) absent_.insert(each.source);
    });
  }

  void pass(const FromItem& later, const FromItem& input) {
    const Column* column = column_in(nulls_.rejects_null(later, bound_));
    if (later.is_inner()) {
      inner_join_column_ = column;
      is_past_following_ = column != nullptr;
    } else if (later.is_optional(input)) {
      // They are now among that join's own optional rows.
      is_past_following_ = true;
    } else if (column != nullptr) {
      add_absent(&input == later.left ? *later.right : *later.left);
    }
  }

  Lookup kind_of_lookup() const {
    std::vector<std::pair<const Expr*, const Expr*>> pairs;
    for (const auto& [left, right] : join_.merged) pairs.emplace_back(&bound_.of(*left), &bound_.of(*right));
    const std::vector<const Expr*> conditions = conjuncts(bound_.of((*join_.join)["quals"]));
    for (const Expr* part : conditions) {
      if (part->name == "=" && !part->is_negated && part->operands.size() == 2)
        pairs.emplace_back(&part->first().without_casts(), &part->second().without_casts());
    }
    if (side_.source == nullptr) return Lookup::none;
    for (auto [from, to] : pairs) {
      if (from->column == nullptr || to->column == nullptr) continue;
      if (from->column->source == side_.source) std::swap(from, to);
      const Join* declared = to->column->source == side_.source ? declared_join(from->origin, to->origin) : nullptr;
      if (declared == nullptr || pairs.size() < declared->columns.size()) continue;
      const bool is_unfiltered = side_.source->view != nullptr && !side_.source->view->filters_rows() &&
                                 std::max(pairs.size(), conditions.size()) == declared->columns.size();
      return is_unfiltered && from->origin.column->is_not_null ? Lookup::certain : Lookup::optional;
    }
    return Lookup::none;
  }

  const Join* declared_join(const Origin& from, const Origin& to) const {
    if (!from || !to) return nullptr;
    effort_.spend(from.view->joins.size() * Effort::steps_for_a_node);
    const auto found = std::ranges::find_if(from.view->joins, [&](const Join& join) {
      return join.to == to.view && base::contains(join.columns, from.column->name) &&
             base::contains(join.to_columns, to.column->name);
    });
    return found == from.view->joins.end() ? nullptr : &*found;
  }

  // Who asks for the orders of customers in Spain does not want those that have no customer.
  static bool picks_values(const Expr* condition) {
    if (condition->is(Expr::Kind::boolean, "OR")) return std::ranges::all_of(condition->operands, picks_values);
    return (condition->name == "=" || condition->name.starts_with('~')) && !condition->is_negated &&
           condition->against != Expr::Against::subquery;
  }

  bool reads_absent(const Node& expression) const {
    return has_node(expression, [&](const Node& node) {
      effort_.spend(Effort::steps_for_a_node);
      const Column* column = bound_.resolution().column_of(node);
      return column != nullptr && absent_.contains(column->source);
    });
  }

  static bool counts_all_rows(const Node& node) {
    return node.is("FuncCall") && node["funcname"].last_name() == "count" && !node["over"] && !node["agg_distinct"] &&
           (node["agg_star"] || node["args"].at(0).is("A_Const"));
  }

  // Beside a count of the matches, or under the name of the other side, count(*) is meant for something else.
  bool counts_them() const {
    bool counts_rows = false;
    bool counts_matches = false;
    const auto note = [&](const Node& node) {
      effort_.spend(Effort::steps_for_a_node);
      counts_rows |= counts_all_rows(node) && !reads_absent(node["agg_filter"]);
      counts_matches |= node["funcname"].last_name() == "count" && !node["agg_distinct"] && reads_absent(node["args"]);
    };
    const FromItem* first = &side_ == join_.left ? join_.right : join_.left;
    while (first->join != nullptr) first = first->left;
    for (const Output& output : query_.outputs) {
      const View* kept = first->source->view;
      if (output.expression == nullptr || (kept != nullptr && counted_noun(output.name) == noun_of(*kept))) continue;
      for_each_own_node(*output.expression, note);
    }
    for_each_own_node((*query_.node)["havingClause"], note);
    return counts_rows && !counts_matches;
  }

  // By a condition or a group of their own. An OR may be there just to let them through.
  bool sets_them_apart() const {
    const auto tests_them = [&](const Expr* part) {
      return nulls_.rejects_null(*part) != nullptr || (part->name != "OR" && reads_absent(*part->node));
    };
    const auto groups_them = [&](const Node& item) {
      const Output* output = bound_.resolution().output_of(item);
      if (output == nullptr) return reads_absent(item);
      return output->expression != nullptr ? reads_absent(*output->expression)
                                           : absent_.contains(output->column->source);
    };
    return std::ranges::any_of(parts_of("whereClause"), tests_them) ||
           std::ranges::any_of((*query_.node)["groupClause"], groups_them);
  }

  // As in HAVING count(*) > 1, which a row without a match does not pass.
  static bool needs_two(const Expr* condition) {
    if (condition->against != Expr::Against::value || condition->is_negated ||
        !counts_all_rows(*condition->first().node))
      return false;
    const int bound = condition->second().integer();
    return condition->name == ">" ? bound >= 1 : base::is_any_of(condition->name, {">=", "="}) && bound >= 2;
  }

  const BoundStatement& bound_;
  const Query& query_;
  const FromItem& side_;
  const FromItem& join_;
  Effort& effort_;
  std::unordered_set<const Source*> absent_;  // Those that are all NULL in these rows.
  std::unordered_set<const Source*> own_;     // Those of them that are on the join's own optional side.
  const NullColumns nulls_;
  const Column* inner_join_column_ = nullptr;
  bool is_past_following_ = false;
};

class OuterJoinCheck {
 public:
  OuterJoinCheck(const BoundStatement& bound, Effort& effort, Warnings& warnings)
      : bound_(bound), effort_(effort), warnings_(warnings) {}

  void check(const Query& query) {
    has_miscount_ = false;
    for (const FromItem* item : query.from) visit(query, *item);
    for (Loss& loss : std::exchange(losses_, {})) warnings_.add(WarningCode::outer_join_lost, std::move(loss.message));
  }

 private:
  // The last join comes first, and so gives the column to count.
  void visit(const Query& query, const FromItem& item) {
    path_.push_back(&item);
    if (path_.size() > 1 && path_[path_.size() - 2]->is_optional(item))
      judge(UnmatchedRows(bound_, query, path_, effort_));
    if (item.join != nullptr) {
      visit(query, *item.right);
      visit(query, *item.left);
    }
    path_.pop_back();
  }

  void judge(const UnmatchedRows& rows) {
    if (std::optional<Loss> loss = rows.loss()) {
      // One condition can undo several joins. The first of them is judged last, and its cure serves them all.
      std::erase_if(losses_, [&](const Loss& other) { return other.column == loss->column; });
      losses_.push_back(std::move(*loss));
      return;
    }
    std::optional<std::string> message = has_miscount_ ? std::nullopt : rows.miscount();
    if (!message || !has_many_matches(rows.join())) return;
    has_miscount_ = true;
    warnings_.add(WarningCode::outer_join_lost, std::move(*message));
  }

  // With at most one match for each row, count(*) is a fair count of the side that is kept.
  bool has_many_matches(const FromItem& join) {
    if (!to_many_) {
      Warnings unused;
      to_many_ = RowModel(bound_, effort_, unused).outer_joins_to_many();
    }
    return base::contains(*to_many_, &join);
  }

  const BoundStatement& bound_;
  Effort& effort_;
  Warnings& warnings_;
  std::vector<const FromItem*> path_;
  std::vector<Loss> losses_;
  bool has_miscount_ = false;
  std::optional<std::vector<const FromItem*>> to_many_;
};

}  // namespace

void find_lost_outer_joins(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  if (std::ranges::all_of(bound.joins(), [](const FromItem* join) { return join->is_inner(); })) return;
  OuterJoinCheck check(bound, effort, warnings);
  for (const Query* query : bound.queries()) check.check(*query);
}

}  // namespace policy
