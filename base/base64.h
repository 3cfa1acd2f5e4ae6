#pragma once

#include <optional>
#include <string>

namespace base {

// Either alphabet, with or without padding.
std::optional<std::string> decode_base64(std::string text);

}  // namespace base
