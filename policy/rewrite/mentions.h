// Puts a subquery in the place of each mention of a view that has rules or needs a barrier.
#pragma once

#include <string>
#include <unordered_map>

#include "policy/rewrite/barrier.h"
#include "policy/rewrite/rewrite_plan.h"

namespace policy {

class Mentions {
 public:
  Mentions(const Original& original, const RewritePlan& plan, Edits& edits);

  void replace_all();

  bool is_replaced(const Source& source) const { return source.view != nullptr && plan_.replaces(*source.view); }
  // What the subquery is called, spelled for SQL.
  std::string alias_of(const Source& source) const;
  bool has_semi_joins() const { return barriers_.has_semi_joins(); }

 private:
  void rename_contested();
  void requalify(const Node& reference, const Source& owner);
  void replace(const Source& source);
  void replace_conditions();
  void break_ties();
  std::string spell(const Node& reference) const;

  const Original& original_;
  const RewritePlan& plan_;
  Edits& edits_;
  const WantedColumns wanted_;
  Barriers barriers_;
  std::vector<std::pair<const Node*, const Source*>> references_;
  std::unordered_set<const Source*> renamed_;
};

}  // namespace policy
