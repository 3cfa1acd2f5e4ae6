// The program's log. spdlog's header stays behind it, since each unit that formats with it compiles all of fmt again.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace base {

enum class LogLevel { debug, info, warning, error };

void log(LogLevel level, std::string_view line);

template <class... Values>
void log_debug(fmt::format_string<Values...> format, Values&&... values) {
  log(LogLevel::debug, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void log_info(fmt::format_string<Values...> format, Values&&... values) {
  log(LogLevel::info, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void log_warning(fmt::format_string<Values...> format, Values&&... values) {
  log(LogLevel::warning, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void log_error(fmt::format_string<Values...> format, Values&&... values) {
  log(LogLevel::error, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace base
