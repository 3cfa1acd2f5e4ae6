#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace base {

// A date from 1970 on, such as 2026-01-31, perhaps with a time and an offset: T09:00, " 09:00:00.5+02:00". Without an
// offset it is in UTC.
std::optional<std::chrono::sys_time<std::chrono::milliseconds>> parse_iso_time(std::string_view text);

// In UTC: 2026-01-31T09:00:00Z, or 2026-01-31T09:00:00.500Z.
std::string iso_time(std::chrono::sys_seconds time);
std::string iso_time(std::chrono::sys_time<std::chrono::milliseconds> time);

}  // namespace base
