#include "policy/parse/paging.h"

#include <fmt/core.h>

namespace policy {

std::string next_page_of(const Node& select, std::size_t rows_read) {
  const Node& offset = select["limitOffset"];
  const bool is_known = !offset || offset["ival"];
  const std::size_t skipped = static_cast<std::size_t>(offset["ival"]["ival"].number()) + rows_read;
  std::string change = is_known ? fmt::format("OFFSET {}", skipped) : fmt::format("its OFFSET raised by {}", rows_read);
  const bool has_limit = select["limitCount"] && !select["limitCount"]["isnull"];
  return has_limit ? fmt::format("{}, and its LIMIT lowered by {}", change, rows_read) : change;
}

}  // namespace policy
