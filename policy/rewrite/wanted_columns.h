// Which of a view's columns its subquery must give, so that a statement on a wide table stays short. It goes by the
// names in the text, and not by what each was resolved to, so a name that is ambiguous stays so.
#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "policy/rewrite/original.h"

namespace policy {

// The catalog's, or else the primary key. Empty unless all of it is shown unmasked.
std::vector<const Column*> shown_key_of(const Source& source);

class WantedColumns {
 public:
  WantedColumns(const Original& original, bool wants_keys);

  std::vector<const Column*> of(const Source& source) const;

 private:
  std::unordered_set<std::string_view> names_;
  const bool wants_keys_;
  bool wants_all_ = false;
};

}  // namespace policy
