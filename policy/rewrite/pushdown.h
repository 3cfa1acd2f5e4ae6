// Which of a view's rows a statement can do without, so that a barrier need not give them and can use an index.
// This rests on the resolver. If that errs, the answer may lack rows, but no secret is at stake: see barrier.h.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "policy/rewrite/comparison.h"

namespace policy {

struct Restriction {
  // A comparison, or several joined by AND and OR, on columns of this source alone.
  struct Condition {
    const Node* node;
    bool is_redundant_outside;  // Once the barrier has applied it.
  };

  // A row matters only if its column equals that of a row of another source.
  struct Match {
    const Column* own;
    const Column* other;
  };

  // In a subquery that runs once for each outer row anyway: the column equals a ColumnRef to that row.
  struct Lookup {
    const Column* own;
    const Node* outer;
  };

  struct SortKey {
    const Column* column;
    std::string direction;
  };

  std::vector<Condition> conditions;
  std::vector<Match> matches;
  std::vector<Lookup> lookups;
  // If there is an order, only so many rows matter, from its start.
  std::vector<SortKey> order;
  std::int64_t first_rows = 0;
  bool skips_nulls = false;  // As min and max do.
};

class Pushdown {
 public:
  explicit Pushdown(const Original& original);

  const Restriction& on(const Source& source) const;
  // The view's column that a ColumnRef of one of the conditions stands for.
  const Column& column_behind(const Node& reference) const { return *pushed_to(reference); }

 private:
  // The sources that a condition can restrict, each with whether no outer join between adds rows of NULLs for it.
  using Targets = std::unordered_map<const Source*, bool>;

  void survey(const Query& query);
  Targets survey(const FromItem& item, const Query& query);
  void offer(const Node& condition, const Targets& targets, const Query& query);
  void offer_comparisons(const Node& condition, const Targets& targets);
  void offer_subquery(const Node& link, const Targets& targets);
  void offer_pair(const Node& own, const Node& other, const Targets& targets, const Query& query);
  void add_match(const Column* own, const Column* other);
  void add_order(const Query& query);
  bool read_comparisons(const Node& condition, std::vector<Comparison>& found) const;

  bool can_be_compared_inside(const Column* column) const;
  const Column* column_meant_by(const Node& reference) const;
  const Column* pushed_to(const Node& reference) const { return pushed_to(column_meant_by(reference)); }
  const Column* pushed_to(const Column* column) const;
  const Column* pushed_to_output(const Query& query, std::size_t position) const;

  const Original& original_;
  const Resolution& resolution_;
  const Comparisons comparisons_;
  std::unordered_map<const Source*, Restriction> restrictions_;
  std::unordered_set<const Column*> merged_with_another_type_;
  std::unordered_set<const Node*> joinable_subqueries_;
  std::unordered_map<const Node*, std::size_t> mentions_of_cte_;
};

// The sources in a query's FROM, joined or not.
bool gives_a_row_for_each_row(const Node& select);
std::vector<const Source*> sources_in(const Query& query);

}  // namespace policy
