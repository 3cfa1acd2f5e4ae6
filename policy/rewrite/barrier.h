// The subquery that stands for a view, and the security barrier around it where rows are hidden.
//
// OFFSET 0 is the barrier: PostgreSQL neither merges such a subquery into the statement nor pushes conditions into it.
// Inside run only the view's rules, and comparisons that are written here from the view's own facts. A Pushdown says
// which would help; none can fail, so whatever it says, no expression of the caller's meets a hidden row.
#pragma once

#include <unordered_set>

#include <functional>
#include <string>

#include "policy/rewrite/pushdown.h"
#include "policy/rewrite/wanted_columns.h"

namespace policy {

class Barriers {
 public:
  // `spell` gives a ColumnRef of the caller's as it must be written once views are replaced.
  using Spell = std::function<std::string(const Node& reference)>;
  Barriers(const Original& original, const WantedColumns& wanted, Spell spell);

  // The view's rows under its rules, with the columns that the statement names.
  SplicedSql rows(const Source& source) const { return rows(source, wanted_.of(source)); }
  SplicedSql rows_behind_barrier(const Source& source);

  // The caller's conditions that a barrier has applied in full.
  const std::vector<const Node*>& applied_conditions() const { return applied_; }
  bool has_semi_joins() const { return has_semi_joins_; }
  // Of a RangeVar; null if it has none.
  const Node* sample_of(const Node& relation) const;

 private:
  using Path = std::vector<const Source*>;

  SplicedSql rows(const Source& source, const std::vector<const Column*>& columns) const;
  void write_sample(const Node& sample, SplicedSql& sql) const;
  std::vector<SplicedSql> conditions_on(const Source& source, Path& path);
  void write_condition(const Node& condition, bool may_be_equated, SplicedSql& sql) const;
  std::optional<SplicedSql> semi_join(const Restriction::Match& match, Path& path);
  bool is_selective(const Source& source, bool needs_index) const;
  bool can_be_read_again(const Source& source) const;
  std::unordered_set<const Node*> conditions_to_switch_off() const;
  bool has_secret_statistics(const Column& column) const;
  std::string target_for(const Column& column) const;

  const Original& original_;
  const Spell spell_;
  const Comparisons comparisons_;
  const WantedColumns& wanted_;
  const bool can_fail_on_statistics_;
  std::optional<Pushdown> pushdown_;                      // Once there is a barrier.
  std::unordered_map<const Node*, const Node*> samples_;  // RangeVar to RangeTableSample.
  std::vector<const Node*> applied_;
  bool has_semi_joins_ = false;
  bool may_consult_histogram_ = true;
};

}  // namespace policy
