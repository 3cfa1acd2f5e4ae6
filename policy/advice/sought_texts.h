#pragma once

#include <string>
#include <vector>

#include "policy/bind/bound_statement.h"

namespace policy {

// A text that a statement looks for in a view's column, where only the rows can say whether it occurs.
struct SoughtText {
  const View* view;
  std::string column;
  std::string condition;  // SQL over that view alone, as in lower(country) = 'brasil'.
  std::string text;       // Without a pattern's wildcards.

  bool operator==(const SoughtText&) const = default;
};

// The first few. None is of a masked column, or is one that UNKNOWN_VALUE has judged.
std::vector<SoughtText> sought_texts(const BoundStatement& bound);

}  // namespace policy
