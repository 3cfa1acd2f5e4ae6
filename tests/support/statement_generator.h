#pragma once

#include <random>
#include <string>
#include <vector>

namespace test {

// Makes up SELECTs on the tables of `script`. It draws on very few names, so that they hide each other, and some of
// them are a function's or a catalog's. It follows the rules of scope only loosely: not every statement is valid.
class StatementGenerator {
 public:
  static const char* const script;

  explicit StatementGenerator(unsigned seed) : random_(seed) {}

  std::string next();

 private:
  // An expression, a column or a FROM item, with the fields or columns that it seems to have.
  struct Term {
    std::string sql;
    std::string name;
    std::vector<Term> parts;
  };
  using Terms = std::vector<Term>;

  Term query(const Terms& outer, int depth);
  Term select(const Terms& outer, int depth);
  std::string from_item(Terms& visible, int depth);
  Term source(const Terms& visible, int depth);
  Term function(const Terms& visible);
  Term expression(const Terms& visible, int depth);
  Term reference(const Terms& visible);
  std::string condition(const Terms& visible, int depth);
  std::string rename(Terms& columns);
  Term part_of(const Term& whole);
  std::string any_name();

  std::size_t below(std::size_t count) { return random_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class Item>
  Item any_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  std::mt19937 random_;
  Terms ctes_;
};

}  // namespace test
