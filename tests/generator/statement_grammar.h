// The productions of PostgreSQL's grammar that need no record of what is in scope, as patterns.
// In a pattern, {a|b|} is a choice, and {symbol} is one of that symbol's patterns. The generator itself gives
// {column}, {value}, {source} and {query}.
#pragma once

#include <map>
#include <string_view>
#include <vector>

namespace test {

using Grammar = std::map<std::string_view, std::vector<std::string_view>>;

// Expressions by their type, so that most operators get operands that they accept. Each is a level deeper than its
// user, and at the last level the first pattern is taken.
const Grammar& typed_values();

// Everything else: clauses, calls and spellings.
const Grammar& phrases();

}  // namespace test
