#include "policy/parse/placeholders.h"

#include <pg_query/pg_query.pb-c.h>

#include "policy/parse/tokens.h"

namespace policy {

std::string with_placeholders_replaced(const std::string& sql, const std::vector<std::string>& expressions) {
  if (expressions.empty()) return sql;
  std::string replaced;
  std::size_t copied = 0;
  for (const Token& token : scan(sql)) {
    if (token.kind != PG_QUERY__TOKEN__PARAM) continue;
    const std::size_t number = std::stoul(sql.substr(token.start + 1, token.end - token.start - 1));
    replaced.append(sql, copied, token.start - copied).append('(' + expressions.at(number - 1) + ')');
    copied = token.end;
  }
  return replaced.append(sql, copied);
}

}  // namespace policy
