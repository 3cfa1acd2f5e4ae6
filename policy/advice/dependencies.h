#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/text.h"
#include "policy/advice/effort.h"

namespace policy {

// A value that each row of a query has: a column, an expression, or the identity of a source's row.
using Attribute = std::size_t;
using Attributes = std::vector<Attribute>;

// Functional dependencies: rows that agree on some attributes agree on others.
class Dependencies {
 public:
  using Known = std::vector<bool>;

  struct Rule {
    Attributes from;
    Attributes to;

    std::size_t bytes() const { return 2 * sizeof(Rule) + (from.size() + to.size()) * sizeof(Attribute); }
  };

  explicit Dependencies(Effort& effort) : effort_(effort) {}

  Attribute add_attribute() { return attribute_count_++; }
  std::size_t attribute_count() const { return attribute_count_; }

  void add(Attributes from, Attributes to);

  // For rules that hold only inside a subquery.
  std::size_t mark() const { return rules_.size(); }
  void forget_since(std::size_t mark) { rules_.resize(mark); }
  std::span<const Rule> since(std::size_t mark) const { return std::span(rules_).subspan(mark); }

  // Everything that follows from `given`, and from every attribute below `all_below`.
  Known closure(const Attributes& given, Attribute all_below);

 private:
  Effort& effort_;
  std::vector<Rule> rules_;
  std::size_t attribute_count_ = 0;
};

bool all_known(const Attributes& attributes, const Dependencies::Known& known);
bool any_known(const Attributes& attributes, const Dependencies::Known& known);

using base::append;

}  // namespace policy
