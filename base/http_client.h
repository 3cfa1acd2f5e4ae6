#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "base/url.h"

namespace base {

// A GET, or with `json` a POST.
struct Fetch {
  Url url;
  std::optional<std::string> json;
  std::vector<std::string> headers;  // Each as "Name: value".
  std::size_t max_body_bytes = 1 << 20;
  std::chrono::seconds connect_timeout{5};
  std::chrono::seconds silence_timeout{0};  // 0 for none, here and below.
  std::chrono::seconds whole_timeout{0};
  std::stop_token stop;
};

struct Fetched {
  int status = 0;
  std::optional<std::chrono::seconds> retry_after;
  std::string body;
};

// No whole response came. The message is for the log.
struct FetchError : std::runtime_error {
  enum class Cause { failed, too_large, stopped };

  FetchError(Cause cause, const std::string& message) : std::runtime_error(message), cause(cause) {}

  Cause cause;
};

// Follows no redirect. HTTPS obeys HTTPS_PROXY and NO_PROXY, and trusts the system's certificate authorities, or those
// in SSL_CERT_FILE. Throws FetchError.
Fetched fetch(const Fetch& request);

}  // namespace base
