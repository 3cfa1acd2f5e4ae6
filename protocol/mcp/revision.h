// MCP's revisions, and what differs between them. The legacy era opens with a handshake; in the modern era each
// request stands alone.
#pragma once

#include <optional>
#include <string_view>

#include "base/json_writer.h"

namespace protocol {

enum class Revision { v2024_11_05, v2025_03_26, v2025_06_18, v2025_11_25, v2026_07_28 };

constexpr Revision newest_legacy_revision = Revision::v2025_11_25;

constexpr bool is_modern(Revision revision) { return revision > newest_legacy_revision; }
constexpr bool has_batches(Revision revision) { return revision == Revision::v2025_03_26; }
constexpr bool has_tool_annotations(Revision revision) { return revision >= Revision::v2025_03_26; }
constexpr bool has_structured_content(Revision revision) { return revision >= Revision::v2025_06_18; }

std::string_view name_of(Revision revision);
std::optional<Revision> revision_named(std::string_view name);

// The array of names that a request's _meta may give.
void write_modern_revisions(base::JsonWriter& out);

}  // namespace protocol
