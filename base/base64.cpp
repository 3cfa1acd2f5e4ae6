#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>

namespace base {

std::optional<std::string> decode_base64(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  const std::size_t digits = text.find_last_not_of('=') + 1;
  text.resize((digits + 3) / 4 * 4, '=');
  std::string bytes(text.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(digits * 3 / 4);
  return bytes;
}

}  // namespace base
