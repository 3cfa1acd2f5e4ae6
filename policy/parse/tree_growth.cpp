#include "policy/parse/tree_growth.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/text.h"
#include "policy/parse/syntax_error.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

// Without comments. Empty for text that cannot be scanned, for which the parser writes no tree either.
std::vector<int> tokens_of(const std::string& sql) {
  const PgQueryScanResult scanned = pg_query_scan(sql.c_str());
  const bool is_scanned = scanned.error == nullptr;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(scanned.pbuf.data);
  PgQuery__ScanResult* result = is_scanned ? pg_query__scan_result__unpack(nullptr, scanned.pbuf.len, bytes) : nullptr;
  pg_query_free_scan_result(scanned);
  if (!is_scanned) return {};
  if (result == nullptr) throw std::bad_alloc();

  std::vector<int> tokens;
  for (const PgQuery__ScanToken* each : std::span(result->tokens, result->n_tokens)) {
    const bool is_comment = each->token == PG_QUERY__TOKEN__SQL_COMMENT || each->token == PG_QUERY__TOKEN__C_COMMENT;
    if (!is_comment) tokens.push_back(each->token);
  }
  pg_query__scan_result__free_unpacked(result, nullptr);
  return tokens;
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
