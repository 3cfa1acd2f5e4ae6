#include "server/service/view_results.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

namespace service {

std::size_t ViewList::size() const {
  std::size_t count = 0;
  for (const policy::Catalog* catalog : catalogs_) count += catalog->views.size();
  return count;
}

ViewList::Entry ViewList::operator[](std::size_t index) const {
  for (const policy::Catalog* catalog : catalogs_) {
    if (index < catalog->views.size()) return {*catalog, catalog->views[index]};
    index -= catalog->views.size();
  }
  throw std::out_of_range("there is no such view");
}

std::size_t ViewList::response_bytes() const {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const policy::Catalog* catalog : catalogs_) least = std::min(least, catalog->limits.response_bytes);
  return least;
}

std::optional<std::size_t> ViewList::read_cursor(std::string_view cursor) const {
  std::size_t start = 0;
  if (cursor.empty()) return start;
  const auto result = std::from_chars(cursor.data(), cursor.data() + cursor.size(), start);
  if (result.ec != std::errc() || result.ptr != cursor.data() + cursor.size() || start >= size()) return std::nullopt;
  return start;
}

}  // namespace service
