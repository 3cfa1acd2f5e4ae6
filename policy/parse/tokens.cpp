#include "policy/parse/tokens.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <span>

namespace policy {

bool is_comment(const Token& token) {
  return token.kind == PG_QUERY__TOKEN__SQL_COMMENT || token.kind == PG_QUERY__TOKEN__C_COMMENT;
}

std::vector<Token> scan_with_comments(const std::string& sql) {
  const PgQueryScanResult scanned = pg_query_scan(sql.c_str());
  const bool is_scanned = scanned.error == nullptr;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(scanned.pbuf.data);
  PgQuery__ScanResult* result = is_scanned ? pg_query__scan_result__unpack(nullptr, scanned.pbuf.len, bytes) : nullptr;
  pg_query_free_scan_result(scanned);
  if (!is_scanned) return {};
  if (result == nullptr) throw std::bad_alloc();

  std::vector<Token> tokens;
  tokens.reserve(result->n_tokens);
  for (const PgQuery__ScanToken* each : std::span(result->tokens, result->n_tokens)) {
    tokens.push_back({each->token, static_cast<std::size_t>(each->start), static_cast<std::size_t>(each->end)});
  }
  pg_query__scan_result__free_unpacked(result, nullptr);
  return tokens;
}

std::vector<Token> scan(const std::string& sql) {
  std::vector<Token> tokens = scan_with_comments(sql);
  std::erase_if(tokens, is_comment);
  return tokens;
}

}  // namespace policy
