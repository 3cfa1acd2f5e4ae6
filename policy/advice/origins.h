#pragma once

#include <unordered_map>

#include "policy/validate/resolution.h"

namespace policy {

// The view's column whose values a column passes on unchanged.
struct Origin {
  const View* view = nullptr;
  const ColumnFacts* column = nullptr;
  const Source* source = nullptr;  // One mention of the view.

  explicit operator bool() const { return view != nullptr; }
  bool operator==(const Origin& other) const { return view == other.view && column == other.column; }
  bool is_masked() const { return view->mask_on(column->name) != nullptr; }
  bool is_hashed() const { return is_masked() && view->mask_on(column->name)->expression.empty(); }
  std::string label() const { return quote_identifier(view->id.name) + '.' + quote_identifier(column->name); }
};

// Follows columns back through subqueries and CTEs. A computed column has no origin, nor has one that is too far back.
class Origins {
 public:
  explicit Origins(const Resolution& resolution) : resolution_(resolution) {}

  const Column* column_in(const Node& expression) const;
  Origin of(const Column* column);
  Origin of(const Node& expression) { return of(column_in(expression)); }
  Origin of(const Query& query, std::size_t output);

 private:
  const Resolution& resolution_;
  std::unordered_map<const Output*, Origin> known_;
  std::size_t depth_ = 0;
};

}  // namespace policy
