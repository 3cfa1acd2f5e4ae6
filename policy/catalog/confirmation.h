// The question that a person is asked before an action writes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace policy {

struct Shown {
  std::string name;
  std::optional<std::string> value;
};

// The names that stand in braces; nothing if a brace is unmatched. "{{" and "}}" stand for braces themselves.
std::optional<std::vector<std::string>> columns_in_prompt(std::string_view pattern);

// The pattern filled from the row, and under it the arguments, marked as the model's. A value that is more than a word
// or a number stands in quotes and on one line, so that it cannot pose as our own words. Throws Error.
std::string prompt_for(std::string_view pattern, const std::vector<Shown>& row, const std::vector<Shown>& arguments);

}  // namespace policy
