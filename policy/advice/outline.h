#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/parse/expressions.h"
#include "policy/validate/resolution.h"

namespace policy {

// The parts of a statement that advice starts from. One walk gathers them, so that a finder with nothing to look at
// costs nothing.
struct Outline {
  explicit Outline(const Resolution& resolved);

  const Resolution& resolution;
  std::vector<const Query*> queries;
  std::vector<const Source*> sources;
  std::vector<const FromItem*> joins;
  std::vector<const Node*> operations;  // Each A_Expr.
  std::vector<const Node*> aggregates;
  std::vector<const Node*> switches;    // Each CASE x WHEN.
  std::vector<const Node*> subqueries;  // Each SubLink.
  std::vector<const Node*> negations;
};

// As for_each_node, but leaves out subqueries.
void for_each_own_node(const Node& root, const std::function<void(const Node&)>& visit);

// Looks through lower, upper or trim.
const Node& under_respelling(const Node& expression);

// The operator of `a op b`; empty for any other node.
std::string_view operator_of(const Node& node);

bool is_null_literal(const Node& expression);

// Enough of an expression for a message to point at it. It holds only what the caller wrote.
std::string sketch(const Node& expression);

// As in "o.total".
std::string spelled(const Column& column);

}  // namespace policy
