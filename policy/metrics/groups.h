#pragma once

#include <string>
#include <vector>

#include "policy/metrics/vocabulary.h"

namespace policy {

// A column of the result by which the metrics are grouped.
struct Group {
  std::string name;
  std::string asked_as;  // Empty for one that `always_by` adds.
  std::string period;
  // One, unless the `always_by` of several views names a column of each alike. Then each view has its own.
  std::vector<Dimension> dimensions;
  bool is_from_the_catalog = false;

  Reached reached_from(const Metric& aggregate, Vocabulary& vocabulary) const;
};

// Those of `by`, and then those that `always_by` adds. No name is also a metric's. Throws INVALID_ARGUMENT.
std::vector<Group> groups_of(const std::vector<std::string>& by, Vocabulary& vocabulary, const Catalog& catalog);

}  // namespace policy
