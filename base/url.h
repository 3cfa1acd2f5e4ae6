#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace base {

// An http or https URL without credentials or a fragment.
struct Url {
  bool is_secure = false;
  std::string host;    // In lower case; an IPv6 address keeps its brackets.
  std::string port;    // Empty for the scheme's own.
  std::string target;  // The path and the query; at least "/".

  // As the Host and Origin headers spell them.
  std::string authority() const { return port.empty() ? host : host + ':' + port; }
  std::string origin() const { return (is_secure ? "https://" : "http://") + authority(); }
  bool is_loopback() const;
};

std::optional<Url> parse_url(std::string_view text);

}  // namespace base
