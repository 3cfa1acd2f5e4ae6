#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "policy/parse/parse_tree.h"
#include "tests/generator/dice.h"
#include "tests/generator/sql_tokens.h"

namespace test {

// The queries in a script for psql, with those inside EXPLAIN, CREATE VIEW and the like. Each one parses.
std::vector<std::string> selects_in(const std::string& script);

// Turns queries that were written for other tables into queries on StatementGenerator's, with forbidden functions'
// names for aliases, and a few tokens changed.
class StatementMutator : private Dice {
 public:
  StatementMutator(std::vector<std::string> selects, unsigned seed) : Dice(seed), selects_(std::move(selects)) {}

  std::string next();

 private:
  // The names in a statement, by their use.
  struct Names {
    void collect(const policy::Node& node);

    std::vector<const policy::Node*> relations;
    std::set<std::string> ctes;
    std::set<std::string> ranges;
    std::set<std::string> defined_columns;
    std::set<std::string> used_columns;
    std::set<std::string> functions;
  };

  std::string with_listed_views(std::string sql, const Names& names);
  std::map<std::string, std::string> new_names(const Names& names);
  void edit(Tokens& tokens, const std::vector<std::string>& ranges);
  std::string forbidden_name();

  std::vector<std::string> selects_;
};

}  // namespace test
