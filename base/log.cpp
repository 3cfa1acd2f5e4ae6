#include "base/log.h"

#include <spdlog/spdlog.h>

#include <array>

namespace base {

void log(LogLevel level, std::string_view line) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  spdlog::default_logger_raw()->log(levels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
}

}  // namespace base
