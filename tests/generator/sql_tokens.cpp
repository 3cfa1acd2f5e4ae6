#include "tests/generator/sql_tokens.h"

#include <cctype>

#include "base/text.h"

namespace test {
namespace {

bool is_in_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

std::size_t end_of_word(std::string_view sql, std::size_t at) {
  while (at < sql.size() && is_in_word(sql[at])) ++at;
  return at;
}

std::size_t end_of(std::string_view closer, std::string_view sql, std::size_t from) {
  const std::size_t found = sql.find(closer, from);
  return found == std::string_view::npos ? sql.size() : found + closer.size();
}

std::size_t end_of_quoted(std::string_view sql, std::size_t quote, bool has_escapes) {
  for (std::size_t at = quote + 1; at < sql.size(); ++at) {
    const bool is_quote = sql[at] == sql[quote];
    const bool is_doubled = at + 1 < sql.size() && sql[at + 1] == sql[at];
    if (is_quote && !is_doubled) return at + 1;
    if (is_quote || (has_escapes && sql[at] == '\\')) ++at;
  }
  return sql.size();
}

std::size_t first_token_length(std::string_view sql) {
  if (sql.starts_with("--")) return end_of("\n", sql, 2);
  if (sql.starts_with("/*")) return end_of("*/", sql, 2);
  if (sql.starts_with("::") || sql.starts_with(":=")) return 2;
  if (const std::size_t quote = sql.substr(0, 3).find_first_of("'\""); quote != std::string_view::npos) {
    const std::string prefix = base::ascii_lower(sql.substr(0, quote));
    if (base::is_any_of(prefix, {"", "e", "b", "x", "n", "u&"})) return end_of_quoted(sql, quote, prefix == "e");
  }
  const std::size_t word = end_of_word(sql, 1);
  const std::string_view next = sql.substr(word, 1);
  if (sql[0] == '$') return next == "$" ? end_of(sql.substr(0, word + 1), sql, word + 1) : word;
  if (sql[0] >= '0' && sql[0] <= '9' && next == ".") return end_of_word(sql, word + 1);
  if (is_in_word(sql[0])) return word;
  return std::clamp<std::size_t>(sql.find_first_not_of("+-*/<>=~!@#%^&|?"), 1, sql.size());
}

}  // namespace

Tokens tokens_of(std::string_view sql) {
  Tokens tokens;
  while (!sql.empty()) {
    const std::string_view token = sql.substr(0, first_token_length(sql));
    sql.remove_prefix(token.size());
    const bool is_space = std::isspace(static_cast<unsigned char>(token[0])) != 0;
    if (!is_space && !token.starts_with("--") && !token.starts_with("/*")) tokens.emplace_back(token);
  }
  return tokens;
}

std::string text_of(const Tokens& tokens) {
  std::string text;
  for (const std::string& token : tokens) {
    const bool is_attached =
        text.empty() || text.ends_with('(') || text.ends_with('.') || base::is_any_of(token, {")", ",", "."});
    text.append(is_attached ? "" : " ").append(token);
  }
  return text;
}

std::string shortened(const std::string& sql, const std::function<bool(const std::string&)>& fails) {
  Tokens tokens = tokens_of(sql);
  for (std::ptrdiff_t length = std::min<std::ptrdiff_t>(std::ssize(tokens), 40); length > 0; --length) {
    for (std::ptrdiff_t start = 0; start + length <= std::ssize(tokens);) {
      Tokens fewer = tokens;
      fewer.erase(fewer.begin() + start, fewer.begin() + start + length);
      if (std::ranges::count(fewer, "(") == std::ranges::count(fewer, ")") && fails(text_of(fewer))) {
        tokens = std::move(fewer);
      } else {
        ++start;
      }
    }
  }
  return fails(text_of(tokens)) ? text_of(tokens) : sql;
}

}  // namespace test
