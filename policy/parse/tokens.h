#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace policy {

struct Token {
  int kind;  // One of libpg_query's PG_QUERY__TOKEN__ values. That of a single character is the character.
  std::size_t start;
  std::size_t end;
};

bool is_comment(const Token& token);

// Both are empty for text that cannot be scanned, for which the parser writes no tree either.
std::vector<Token> scan_with_comments(const std::string& sql);
std::vector<Token> scan(const std::string& sql);

}  // namespace policy
