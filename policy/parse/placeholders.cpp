#include "policy/parse/placeholders.h"

#include <pg_query/pg_query.pb-c.h>

#include "policy/parse/spliced_sql.h"

namespace policy {

std::string with_placeholders_replaced(const std::string& sql, const std::vector<std::string>& expressions) {
  if (expressions.empty()) return sql;
  std::vector<Edit> edits;
  for (const Token& token : scan(sql)) {
    if (token.kind != PG_QUERY__TOKEN__PARAM) continue;
    const std::size_t number = std::stoul(sql.substr(token.start + 1, token.end - token.start - 1));
    edits.push_back({token.start, token.end, {'(' + expressions.at(number - 1) + ')', token.start}});
  }
  return spliced(sql, std::move(edits)).text();
}

}  // namespace policy
