// Keeps a caller's expressions from the rows that a view's `where` or `sql` removes.
//
// OFFSET 0 is the fence: PostgreSQL neither merges such a subquery into the statement nor pushes conditions into it.
// Harmless conditions are copied inside, so that they can use an index.
//
// A fence makes a join read the whole view, so it is left out where that is proven safe. On a table, a `where` with no
// subquery is applied by the scan itself, and all that the scan evaluates besides is conditions. So it is enough that
// every condition which could be evaluated there is harmless.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "policy/rewrite/harmless.h"

namespace policy {

class Fences {
 public:
  explicit Fences(const Original& original);

  bool is_around(const Source& source) const;
  // Harmless conditions of the caller's that can be applied to the source first, with no change to the result.
  std::vector<const Node*> conditions_on(const Source& source) const;

 private:
  using Sources = std::unordered_set<const Source*>;

  void survey(const Query& query);
  Sources survey(const FromItem& item, const Query& query);
  void judge(const Node& condition);
  void note_pairing(const Node& condition);
  void offer(const Node& condition, const Sources& targets, const Query& query);
  bool can_look_up(const Node& condition, const Source& target, const Query& query) const;

  const Original& original_;
  const Harmless harmless_;
  bool exposes_all_ = false;
  Sources exposed_;
  // The views' columns that are compared with another, and those in a condition that is not harmless.
  std::unordered_set<const Column*> paired_;
  std::unordered_set<const Column*> computed_on_;
  std::unordered_set<const Node*> joinable_subqueries_;
  std::unordered_map<const Source*, std::vector<const Node*>> conditions_;
};

// A fence's target for a column of the view. The planner looks through OFFSET 0 for a column's statistics, which hold
// values of removed rows, and tries the caller's operators on them. It does not look through an expression.
std::string without_statistics(const Column& column);

// The sources in a query's FROM, joined or not.
std::vector<const Source*> sources_in(const Query& query);

}  // namespace policy
