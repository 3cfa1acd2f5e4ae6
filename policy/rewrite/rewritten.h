// The one stage that applies views' rules and barriers. It puts a subquery in the place of each such view, and then the
// whole result goes through the validator again, as a statement on the database's own relations.
#pragma once

#include <optional>
#include <string>

#include "policy/parse/spliced_sql.h"
#include "policy/rewrite/checked_select.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rewrite_plan.h"

namespace policy {

class Rewritten {
 public:
  // The statement must outlive this. Throws Error, with a position in the caller's text.
  Rewritten(const Original& original, const RewritePlan& plan);
  Rewritten(const Rewritten&) = delete;
  Rewritten& operator=(const Rewritten&) = delete;

  const CheckedSelect& checked() const { return *checked_; }
  // That of checked(), and more.
  const std::string& confirmation() const { return confirmation_; }
  // Maps a position in the text that checked() was given to the caller's; 0 within rules.
  std::size_t original_position(std::size_t position) const;

 private:
  void rewrite(const Original& original, const RewritePlan& plan);
  void validate(const Original& original);
  void require_every_view_replaced(const Original& original, const RewritePlan& plan) const;
  void confirm_rules(const Original& original);

  const ParseTree& original_tree_;
  SplicedSql sql_;
  bool has_semi_joins_ = false;
  std::optional<Statement> statement_;
  std::optional<CheckedSelect> checked_;
  std::string confirmation_;
};

}  // namespace policy
