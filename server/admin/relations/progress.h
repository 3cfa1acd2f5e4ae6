#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace admin {

// Told now and then how far a long step has come. May be empty.
using Progress = std::function<void(std::string_view step, std::size_t done, std::size_t total)>;

}  // namespace admin
