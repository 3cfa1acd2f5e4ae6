#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace cli {

// With an escape in place of each character that would move the cursor, command the terminal or reorder the text.
std::string printable(std::string_view text);

// The first row is the header.
void print_table(std::ostream& out, std::vector<std::vector<std::string>> rows);

}  // namespace cli
