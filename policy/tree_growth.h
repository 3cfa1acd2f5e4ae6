#pragma once

#include <string>

namespace policy {

// In UPDATE's SET (a, b, …) = value, the parser repeats the value for each column, and the value can hold another
// UPDATE. No other production repeats a part that can hold itself, so without it a tree is linear in its text.
// Throws STATEMENT_BLOCKED for one, judging by the tokens alone.
void refuse_multiple_assignments(const std::string& sql);

}  // namespace policy
