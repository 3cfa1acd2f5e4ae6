#include "protocol/mcp/revision.h"

#include <algorithm>
#include <array>

#include "base/json_writer.h"

namespace protocol {
namespace {

using base::JsonWriter;

// In the order of the enum.
constexpr std::array<std::string_view, 5> names = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25",
                                                   "2026-07-28"};

}  // namespace

std::string_view name_of(Revision revision) { return names.at(static_cast<std::size_t>(revision)); }

std::optional<Revision> revision_named(std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Revision>(found - names.begin());
}

void write_modern_revisions(JsonWriter& out) {
  out.begin_array();
  for (const std::string_view name : names) {
    if (is_modern(*revision_named(name))) out.string(name);
  }
  out.end_array();
}

}  // namespace protocol
