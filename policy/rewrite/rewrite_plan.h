// What a statement needs before it may run. It follows from the views' facts and the text, and not from the resolver.
#pragma once

#include "policy/rewrite/leakproof.h"
#include "policy/rewrite/tie_breaks.h"

namespace policy {

class RewritePlan {
 public:
  explicit RewritePlan(const Original& original) : database_(original.database) {
    const std::vector<RelationUse>& relations = original.statement.relations;
    if (std::ranges::any_of(relations, [&](const RelationUse& use) { return protection_of(*use.view).has_policies; })) {
      std::optional<std::vector<Replacement>> found = replacements_that_make_leakproof(original);
      const bool has_telling_ties = found && may_scan_backward(original);
      breaks_ties_ = has_telling_ties && can_take_tie_breaks(original);
      is_leakproof_ = found && has_telling_ties == breaks_ties_;
      if (found && is_leakproof_) replacements_ = std::move(*found);
    }
    changes_nothing_ = replacements_.empty() && !breaks_ties_ &&
                       std::ranges::none_of(relations, [&](const RelationUse& use) { return replaces(*use.view); });
  }

  bool changes_nothing() const { return changes_nothing_; }
  bool has_barrier_around(const View& view) const {
    return protection_of(view).needs_barrier || (protection_of(view).has_policies && !is_leakproof_);
  }
  bool replaces(const View& view) const { return view.has_rules() || has_barrier_around(view); }
  const std::vector<Replacement>& replacements() const { return replacements_; }
  // Whether the statement's own ORDER BY gets more keys.
  bool breaks_ties() const { return breaks_ties_; }

 private:
  const Protection& protection_of(const View& view) const { return database_.protections.at(&view); }

  const DatabaseFacts& database_;
  bool is_leakproof_ = false;
  bool breaks_ties_ = false;
  bool changes_nothing_ = false;
  std::vector<Replacement> replacements_;
};

}  // namespace policy
