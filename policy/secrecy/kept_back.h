// Which entry, if any, keeps back a column that the entry under judgement reads.
#pragma once

#include <map>

#include "policy/lineage/scans.h"
#include "policy/secrecy/protection.h"

namespace policy {

class KeptBack {
 public:
  KeptBack(const View& judged, const Surroundings& around) : judged_(judged), around_(around) {}

  // A relation's own entry speaks for it. One without has the `hide` and `mask` of the entries that read it.
  const View* keeper_of(const RelationColumn& column);

 private:
  void add_rules_of(const View& entry);

  const View& judged_;
  const Surroundings& around_;
  bool has_read_others_ = false;
  // An empty name stands for any relation, or any column.
  std::map<RelationColumn, const View*> by_others_;
};

}  // namespace policy
