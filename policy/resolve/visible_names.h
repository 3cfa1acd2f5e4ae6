#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/resolve/resolution.h"

namespace policy {

// A column under the name that it has at one place in a statement; an alias list may have renamed it.
struct Binding {
  std::string_view name;
  const Column* column;
  bool is_in_star = true;

  bool is_readable() const { return column->facts == nullptr || column->facts->readable; }
};

// What one FROM item, or one join, shows to expressions.
struct Range {
  // What its bare name means.
  enum class Whole { record, typed_row, first_column, unknown };

  std::string_view name;          // Empty for a join without an alias.
  const View* view = nullptr;     // Set when it has no alias, so that schema.view.column finds it.
  const Source* owner = nullptr;  // Set for a view.
  std::vector<Binding> columns;
  bool has_unknown_columns = false;
  bool has_system_columns = false;
  Whole whole = Whole::record;

  const Binding* find(std::string_view column) const;
};

// The ranges that one level of a statement sees.
struct VisibleNames {
  struct Entry {
    const Range* range;
    bool shows_bare_columns = true;  // A join shows its inputs' columns in their place.
  };

  struct Found {
    const Binding* binding = nullptr;
    bool may_be_unknown_column = false;
    bool is_system_column = false;
  };

  const VisibleNames* outer = nullptr;
  std::vector<Entry> entries;

  Found find_here(std::string_view column) const;
  Found find(std::string_view column) const;
  const Range* find_range(std::string_view schema, std::string_view name) const;

  // For hints.
  std::vector<std::string> column_names() const;
  std::vector<std::string> range_names() const;
};

std::vector<std::string> readable_names(const Range& range);

}  // namespace policy
