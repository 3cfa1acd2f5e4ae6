// Which entry, if any, keeps back a column that the entry under judgement reads.
#pragma once

#include <map>

#include "policy/secrecy/doubts.h"

namespace policy {

// What the entry's own hidden and masked columns come from, unless it shows that as it is.
Sources secrets_of(const Listed& listed);

class KeptBack {
 public:
  explicit KeptBack(const Listed& listed) : listed_(listed) {}

  // A relation's own entry speaks for it. One without has the `hide` and `mask` of the entries that read it.
  const View* keeper_of(const RelationColumn& column);

 private:
  void add_rules_of(const View& entry);

  const Listed& listed_;
  bool has_read_others_ = false;
  // An empty name stands for any relation, or any column.
  std::map<RelationColumn, const View*> by_others_;
};

}  // namespace policy
