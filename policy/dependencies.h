#pragma once

#include <cstddef>
#include <exception>
#include <vector>

namespace policy {

// A value that each row of a query has: a column, an expression, or the identity of a source's row.
using Attribute = std::size_t;
using Attributes = std::vector<Attribute>;

// Thrown when a statement is too intricate to advise on quickly.
struct TooIntricate : std::exception {};

// Functional dependencies: rows that agree on some attributes agree on others.
class Dependencies {
 public:
  using Known = std::vector<bool>;

  Attribute add_attribute();
  std::size_t attribute_count() const { return attribute_count_; }

  void add(Attributes from, Attributes to) { rules_.push_back({std::move(from), std::move(to)}); }

  // For rules that hold only inside a subquery.
  std::size_t mark() const { return rules_.size(); }
  void forget_since(std::size_t mark) { rules_.resize(mark); }

  // Everything that follows from `given`, and from every attribute below `all_below`.
  Known closure(const Attributes& given, Attribute all_below);

 private:
  struct Rule {
    Attributes from;
    Attributes to;
  };

  void spend(std::size_t steps);

  std::vector<Rule> rules_;
  std::size_t attribute_count_ = 0;
  std::size_t steps_ = 0;
};

bool all_known(const Attributes& attributes, const Dependencies::Known& known);
bool any_known(const Attributes& attributes, const Dependencies::Known& known);

inline void append(Attributes& to, const Attributes& more) { to.insert(to.end(), more.begin(), more.end()); }

}  // namespace policy
