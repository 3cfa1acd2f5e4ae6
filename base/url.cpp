#include "base/url.h"

#include "base/os/socket.h"
#include "base/text.h"

namespace base {
namespace {

bool has_only(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_host(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']'))
    return has_only(host.substr(1, host.size() - 2), "0123456789abcdef:.");
  return has_only(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_");
}

}  // namespace

bool Url::is_loopback() const {
  if (const std::optional<std::uint32_t> address = os::parse_ipv4(host)) return *address >> 24U == 127;
  return host == "localhost" || host == "[::1]";
}

std::optional<Url> parse_url(std::string_view text) {
  const std::size_t mark = text.find("://");
  const std::string scheme = ascii_lower(text.substr(0, mark));
  if (mark == std::string_view::npos || !is_any_of(scheme, {"http", "https"})) return std::nullopt;
  if (std::ranges::any_of(text,
                          [](unsigned char c) { return c <= ' ' || c > '~' || c == '#' || c == '"' || c == '\\'; })) {
    return std::nullopt;
  }
  text.remove_prefix(mark + 3);
  const std::size_t end = std::min(text.find_first_of("/?"), text.size());
  Url url{scheme == "https", ascii_lower(text.substr(0, end)), "", std::string(text.substr(end))};
  if (!url.target.starts_with('/')) url.target.insert(0, "/");
  if (const std::size_t colon = url.host.rfind(':'); colon != std::string::npos && !url.host.ends_with(']')) {
    url.port = url.host.substr(colon + 1);
    url.host.resize(colon);
    if (!has_only(url.port, "0123456789") || url.port.size() > 5 || std::stoi(url.port) > 65535) return std::nullopt;
    if (url.port == (url.is_secure ? "443" : "80")) url.port.clear();
  }
  return is_host(url.host) ? std::optional(url) : std::nullopt;
}

}  // namespace base
