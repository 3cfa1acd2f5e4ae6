#pragma once

#include <set>
#include <string>

#include "base/utf8.h"

namespace policy {

// Gives out names that differ from each other, even once PostgreSQL has cut them to 63 bytes.
class FreshNames {
 public:
  void reserve(const std::string& name) { taken_.insert(name); }
  bool is_taken(const std::string& name) const { return taken_.contains(name); }

  // `wanted` itself if it can be, or else with a number.
  std::string take(std::string wanted) {
    constexpr std::size_t longest = 63;
    if (wanted.size() <= longest && taken_.insert(wanted).second) return wanted;
    while (wanted.size() > longest - 4)
      wanted.resize(base::first_characters(wanted, base::count_characters(wanted) - 1).size());
    for (int number = 2;; ++number) {
      if (std::string name = wanted + '_' + std::to_string(number); taken_.insert(name).second) return name;
    }
  }

 private:
  std::set<std::string> taken_;
};

}  // namespace policy
