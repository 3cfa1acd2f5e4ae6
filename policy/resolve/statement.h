#pragma once

#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "policy/catalog/catalog.h"
#include "policy/parse/expressions.h"

namespace policy {

// A function, type or operator that a statement names or implies.
struct Use {
  Name name;
  int location = -1;
};

struct RelationUse {
  const View* view;
  const Node* node;
};

// The first half of validation, which needs no database: exactly one SELECT that only reads, made of known nodes,
// listed views and allowed functions.
struct Statement {
  // Throws STATEMENT_BLOCKED, RELATION_NOT_ALLOWED or FUNCTION_NOT_ALLOWED.
  Statement(std::shared_ptr<const ParseTree> parsed, const Catalog& catalog);

  // Each view once, in order of appearance.
  std::vector<const View*> views() const;

  std::shared_ptr<const ParseTree> tree;
  const Node* select = nullptr;
  std::vector<RelationUse> relations;
  std::unordered_map<const Node*, const View*> view_of;  // RangeVar to view.
  std::unordered_map<const Node*, const Node*> cte_of;   // RangeVar to CommonTableExpr.
  std::vector<Use> functions;
  std::vector<Use> types;
  std::vector<Use> search_configurations;  // Casts to regconfig, where they are allowed.
  std::vector<Use> operators;
  std::set<int> parameters;
  bool has_json_syntax = false;  // Such as JSON_VALUE(…), which an older server takes for a call by name.
  bool has_rules = false;        // It reads a view with rules.
};

// The object that a bare or qualified name stands for: a built-in, else one under `allow`. Empty when neither.
std::optional<Name> allowed_function(const Name& written, const Catalog& catalog);
std::optional<Name> allowed_type(const Name& written, const Catalog& catalog);

// Whether this FuncCall in FROM is unnest(a, b, …): syntax for several calls of the built-in, and only when bare.
bool is_parallel_unnest(const Node& call);

}  // namespace policy
