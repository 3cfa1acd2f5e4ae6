#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/finders.h"

namespace policy {
namespace {

enum class Nulls { none, unknown, possible };

// Whether a subquery's output can be NULL.
class Nullability {
 public:
  Nullability(const BoundStatement& bound, Effort& effort) : bound_(bound), effort_(effort) {}

  Nulls of(const Query& query, std::size_t index) {
    const Effort::Descent descent(effort_);
    if (query.has_unknown_outputs || index >= query.outputs.size()) return Nulls::none;
    if (query.left != nullptr) {
      const Nulls left = of(*query.left, index);
      const std::string_view operation = (*query.node)["op"].text();
      if (operation == "SETOP_EXCEPT") return left;
      const Nulls right = of(*query.right, index);
      return operation == "SETOP_UNION" ? std::max(left, right) : std::min(left, right);
    }
    const Expr& output = bound_.output(query, index);
    if (output.under_casts().is_null()) return Nulls::possible;
    Nulls most = Nulls::none;
    NullColumns([&](const Expr& input) {
      if (input.column != nullptr) most = std::max(most, in(query, *input.column));
      return false;
    }).makes_null(output);
    return most;
  }

 private:
  // In the rows that pass the query's joins and conditions.
  Nulls in(const Query& query, const Column& column) {
    const NullColumns alone = null_where(effort_, [&](const Column& other) { return &other == &column; });
    const NullColumns with_its_row =
        null_where(effort_, [&](const Column& other) { return other.source == column.source; });
    const Expr& where = bound_.of((*query.node)["whereClause"]);
    if (alone.rejects_null(where) != nullptr || alone.rejects_null(bound_.of((*query.node)["havingClause"])) != nullptr)
      return Nulls::none;
    std::vector<const FromItem*> path;
    if (std::ranges::none_of(query.from, [&](const FromItem* item) { return find(*item, column.source, path); }))
      return Nulls::none;
    bool may_be_unmatched = false;
    for (std::size_t i = 1; i < path.size(); ++i) {
      const FromItem& join = *path[i];
      if (join.is_inner() && alone.rejects_null(join, bound_) != nullptr) return Nulls::none;
      if (join.is_inner() && with_its_row.rejects_null(join, bound_) != nullptr) may_be_unmatched = false;
      may_be_unmatched |= join.is_optional(*path[i - 1]);
    }
    return may_be_unmatched && with_its_row.rejects_null(where) == nullptr ? Nulls::possible : in_its_source(column);
  }

  Nulls in_its_source(const Column& column) {
    const Source& source = *column.source;
    if (column.facts == nullptr) return source.query != nullptr ? of(*source.query, column.position) : Nulls::none;
    if (column.facts->is_not_null || base::contains(source.view->key, column.facts->name)) return Nulls::none;
    // Neither a mask nor a view has constraints, so there the lack of one says nothing.
    if (source.view->mask_on(column.facts->name) != nullptr) return Nulls::unknown;
    effort_.spend(source.columns.size());
    const bool has_constraints =
        std::ranges::any_of(source.columns, [](const Column& other) { return other.facts->is_not_null; });
    return has_constraints ? Nulls::possible : Nulls::unknown;
  }

  // Gives the items from the source up to `item`.
  bool find(const FromItem& item, const Source* source, std::vector<const FromItem*>& path) {
    effort_.spend(1);
    const bool is_here = item.join == nullptr ? item.source == source
                                              : find(*item.left, source, path) || find(*item.right, source, path);
    if (is_here) path.push_back(&item);
    return is_here;
  }

  const BoundStatement& bound_;
  Effort& effort_;
};

void warn_of_exclusions(const BoundStatement& bound, Nulls wanted, Effort& effort, Warnings& warnings) {
  Nullability nullability(bound, effort);
  for (const Expr* comparison : bound.comparisons()) {
    if (comparison->against != Expr::Against::subquery || comparison->name != "=" || !comparison->is_negated) continue;
    const Query& list = *comparison->second().query;
    for (std::size_t i = 0; i < list.outputs.size(); ++i) {
      if (nullability.of(list, i) != wanted) continue;
      warnings.add(
          WarningCode::null_comparison,
          fmt::format("NOT IN is never true once its subquery gives a NULL, and {} {} be NULL. Use NOT EXISTS, "
                      "or leave out the NULLs with IS NOT NULL.",
                      list.left != nullptr ? quote_identifier(list.outputs[i].name) : sketch(bound.output(list, i)),
                      wanted == Nulls::possible ? "can" : "may"));
    }
  }
}

std::string mistake_with_null(const Expr& equality) {
  if (equality.against == Expr::Against::list) {
    return equality.is_negated
               ? "NOT IN is never true when its list holds a NULL. Take the NULL out of the list."
               : fmt::format("The NULL in a list matches nothing. Add OR {} IS NULL.", sketch(equality.first()));
  }
  const std::string tested = sketch(equality.first().under_casts().is_null() ? equality.second() : equality.first());
  if (equality.node->is("CaseWhen"))
    return fmt::format("CASE {0} WHEN NULL never matches. Write CASE WHEN {0} IS NULL.", tested);
  return fmt::format("{0} {1} NULL is never true, whatever the value. Write {0} IS {2}NULL.", tested,
                     equality.is_negated ? "<>" : "=", equality.is_negated ? "NOT " : "");
}

}  // namespace

void find_null_comparisons(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  for (const Expr* each : bound.comparisons()) {
    if (each->name != "=" || each->is_null_safe || each->against > Expr::Against::list) continue;
    const std::span values = each->against == Expr::Against::list ? each->after_first() : std::span(each->operands);
    if (std::ranges::any_of(values, [](const Expr* value) { return value->under_casts().is_null(); }))
      warnings.add(WarningCode::null_comparison, mistake_with_null(*each));
  }
  warn_of_exclusions(bound, Nulls::possible, effort, warnings);
}

void find_possible_null_lists(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  warn_of_exclusions(bound, Nulls::unknown, effort, warnings);
}

}  // namespace policy
