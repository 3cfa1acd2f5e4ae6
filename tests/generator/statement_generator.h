#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/generator/dice.h"

namespace test {

// Makes up SELECTs on the tables of `script`, from each production of PostgreSQL 15's grammar for them. It draws on
// very few names, so that they hide each other, and most are also a function's. It follows the rules of scope and of
// types only loosely: many statements are invalid.
class StatementGenerator : private Dice {
 public:
  static const char* const script;
  // Lists three of those tables, with keys, joins and values for the advice to work on. It has no limits.
  static const char* const catalog;

  explicit StatementGenerator(unsigned seed) : Dice(seed) {}

  std::string next();

 private:
  // An expression, a column or a FROM item, with the fields or columns that it seems to have.
  struct Term {
    std::string sql;
    std::string name;
    std::vector<Term> parts;
  };
  using Terms = std::vector<Term>;

  // Fills in a pattern, as statement_grammar.h describes.
  std::string expand(std::string_view pattern, const Terms& visible = {}, int depth = 0);
  std::string expand_symbol(std::string_view symbol, const Terms& visible, int depth);
  std::string any_name() { return expand("{name}"); }
  Term part_of(const Term& whole);
  std::string rename(Terms& columns);

  // statement_generator_queries.cpp
  std::string name_probe();
  std::string summary();
  std::string lone_expression();
  Term query(const Terms& outer, int depth);
  Term set_operation(const Terms& outer, int depth);
  Term values(const Terms& outer, int depth);
  Term with(const Terms& outer, int depth);
  Term cte(const Terms& outer, int depth, bool is_recursive);
  Term select(const Terms& outer, int depth);
  Term plain_targets(const Terms& visible, int depth);
  Term grouped_targets(const Terms& visible, int depth, std::string& clauses);
  void add_target(Term& list, Term value);

  // statement_generator_from.cpp
  std::string from_item(Terms& visible, int depth);
  std::string join_condition(Terms& visible, int depth);
  Term source(const Terms& visible, int depth);
  Term relation();
  Term function(const Terms& visible, int depth);
  Term call(const Terms& visible, int depth);
  Term column_definitions();
  Term aliased(Term term);

  // statement_generator_expressions.cpp
  Term expression(const Terms& visible, int depth);
  Term reference(const Terms& visible);
  Term passed_through(const Term& inner);

  Terms ctes_;
};

}  // namespace test
