#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace base {

// A date from 1970 on, such as 2026-01-31, perhaps with a time and an offset: T09:00, " 09:00:00.5+02:00". Without an
// offset it is in UTC.
std::optional<std::chrono::sys_time<std::chrono::milliseconds>> parse_iso_time(std::string_view text);

}  // namespace base
