#pragma once

#include <functional>
#include <optional>
#include <string>

#include "policy/bind/expression.h"

namespace policy {

// Writes columns, constants, casts, calls, comparisons with one value, and CASE as SQL.
class Printer {
 public:
  // Is asked first, of each part. It must give a text for any other kind of expression.
  using Override = std::function<std::optional<std::string>(const Expr&, const Printer&)>;

  explicit Printer(Override instead) : instead_(std::move(instead)) {}

  std::string print(const Expr& expression) const;
  // In parentheses, if it needs them beside an operator.
  std::string operand(const Expr& expression) const;

 private:
  std::string operation(const Expr& expression) const;
  std::string choice(const Expr& expression) const;

  Override instead_;
};

// Enough of an expression for a message to point at it. It holds only what the caller wrote.
std::string sketch(const Expr& expression);

// As in "o.total".
std::string spelled(const Column& column);

}  // namespace policy
