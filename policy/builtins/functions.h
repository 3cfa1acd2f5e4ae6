// What is known of a built-in function beyond its name. A test holds each fact against a real server.
#pragma once

#include <span>
#include <string_view>

#include "base/word_list.h"
#include "policy/catalog/names.h"

namespace policy {

struct Function {
  enum Trait : unsigned {
    strict = 1U,              // It gives NULL if any argument is.
    scalar = 2U,              // It gives one value for one row, unlike an aggregate or a set-returning function.
    is_volatile = 4U,         // Two calls may differ.
    total = 8U,               // No value makes it fail.
    total_given_first = 16U,  // Nor this, given a good unit or time zone as its first argument.
  };

  // These results stand for rules: see type_of.
  static constexpr std::string_view like_first = "like its first argument";
  static constexpr std::string_view like_second = "like its second argument";

  base::WordList names;
  unsigned traits = 0;
  std::string_view result;  // Empty if it is not known.

  bool is(Trait trait) const { return (traits & trait) != 0; }
};

std::span<const Function> known_functions();
// Of any other function, nothing is known.
const Function& function_named(const Name& name);

}  // namespace policy
