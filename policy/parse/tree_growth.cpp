#include "policy/parse/tree_growth.h"

#include <pg_query/pg_query.pb-c.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "policy/parse/syntax_error.h"
#include "policy/parse/tokens.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

std::vector<int> tokens_of(const std::string& sql) {
  std::vector<int> kinds;
  std::ranges::transform(scan(sql), std::back_inserter(kinds), &Token::kind);
  return kinds;
}

// UPDATE, then SET, and then (…) = where an assignment can start. A token of one character is that character.
bool has_multiple_assignment(const std::vector<int>& tokens) {
  const auto update = std::ranges::find(tokens, PG_QUERY__TOKEN__UPDATE);
  const auto set = std::find(update, tokens.end(), PG_QUERY__TOKEN__SET);
  std::vector<bool> may_be_targets;  // For each open parenthesis.
  for (auto token = set; token != tokens.end() && token + 1 != tokens.end(); ++token) {
    if (*token == '(') may_be_targets.push_back(token[-1] == PG_QUERY__TOKEN__SET || token[-1] == ',');
    if (*token != ')' || may_be_targets.empty()) continue;
    if (may_be_targets.back() && token[1] == '=') return true;
    may_be_targets.pop_back();
  }
  return false;
}

bool has_other_statement(const std::vector<int>& tokens) {
  constexpr std::array<int, 6> starts{
      PG_QUERY__TOKEN__SELECT, PG_QUERY__TOKEN__WITH, PG_QUERY__TOKEN__VALUES, PG_QUERY__TOKEN__TABLE, '(', ';'};
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if ((i == 0 || tokens[i - 1] == ';') && !base::contains(starts, tokens[i])) return true;
  }
  return false;
}

}  // namespace

void refuse_growing_trees(const std::string& sql) {
  constexpr std::size_t longest_worth_doubling = 16 << 10;
  const bool is_long = sql.size() > longest_worth_doubling;
  // A keyword has one spelling but for its case, so few statements need scanning.
  if (!is_long && base::ascii_lower(sql).find("update") == std::string::npos) return;
  const std::vector<int> tokens = tokens_of(sql);
  if (is_long && has_other_statement(tokens)) throw not_a_select("Only SELECT can run here.");
  if (!has_multiple_assignment(tokens)) return;
  throw Error(Code::statement_blocked, "Only SELECT can run here.",
              "This tool only reads. Put a column that is named update or set in double quotes.");
}

}  // namespace policy
