// Puts a subquery in the place of each mention of a view with rules.
#pragma once

#include <string>
#include <unordered_map>

#include "policy/rewrite/fences.h"
#include "policy/rewrite/wanted_columns.h"

namespace policy {

class Mentions {
 public:
  Mentions(const Original& original, Edits& edits);

  void replace_all();

  // What the subquery is called, spelled for SQL.
  std::string alias_of(const Source& source) const;

 private:
  void rename_contested();
  void requalify(const Node& reference, const Source& owner);
  void replace(const Source& source);
  SplicedSql definition(const Source& source) const;
  SplicedSql fenced(const Source& source, const SplicedSql& rows) const;
  void write_sample(const Node& sample, SplicedSql& sql) const;

  const Original& original_;
  Edits& edits_;
  const Fences fences_;
  const Harmless harmless_;
  const WantedColumns wanted_;
  std::unordered_map<const Node*, const Node*> samples_;  // RangeVar to RangeTableSample.
  std::vector<std::pair<const Node*, const Source*>> references_;
  std::unordered_set<const Source*> renamed_;
};

// A ColumnRef, as its writer qualified it.
std::string spelling_of(const Node& reference);

}  // namespace policy
