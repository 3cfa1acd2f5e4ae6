#pragma once

#include <string_view>

#include "base/word_list.h"
#include "server/admin/relations/relations.h"

namespace admin {

// The words of a name in snake_case or camelCase, in lower case and without digits.
class Words {
 public:
  explicit Words(std::string_view name);

  std::size_t size() const { return words_.size(); }
  // Counted from the end; empty past the first word.
  std::string_view last(std::size_t back = 0) const;
  bool has(const base::WordList& wanted) const;
  // Whether one of these stands anywhere in the words, when they are run together.
  bool holds(const base::WordList& parts) const;
  // Those from `first` up to `end`, run together.
  std::string joined(std::size_t first = 0, std::size_t end = std::string::npos) const;

 private:
  Names words_;
};

// An English noun, and the ways in which its plural may be spelled.
Names with_plurals(const std::string& noun);

}  // namespace admin
