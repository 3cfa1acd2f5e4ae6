#include "server/api/issuer.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/http_client.h"
#include "base/json_reader.h"
#include "base/log.h"
#include "base/text.h"
#include "base/url.h"

namespace api {
namespace {

using namespace std::chrono_literals;
using base::member;
using nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr auto refresh_interval = 5min;  // So long a withdrawn key may still be trusted.
constexpr auto retry_interval = 10s;
constexpr auto least_gap = 3s;  // Between fetches that tokens cause.
constexpr auto patience = 5s;
constexpr std::size_t max_document_bytes = 1 << 20;

json fetch(const std::string& address, const settings::Http& settings, const std::stop_token& stop) {
  const auto problem = [&](const std::string& cause) { return std::runtime_error(address + ": " + cause); };
  const std::optional<base::Url> url = base::parse_url(address);
  if (!url) throw problem("it is not a URL");
  if (!url->is_secure && !url->is_loopback() && !settings.allow_plain_issuer) throw problem("it is not https");

  try {
    base::Fetched response = base::fetch({.url = *url,
                                          .max_body_bytes = max_document_bytes,
                                          .connect_timeout = patience,
                                          .silence_timeout = patience,
                                          .whole_timeout = 2 * patience,
                                          .stop = stop});
    if (response.status != 200) throw problem(fmt::format("status {}", response.status));
    json document;
    base::read_json(response.body, document);
    return document;
  } catch (const base::FetchError& error) {
    throw problem(error.what());
  } catch (const base::JsonError& error) {
    throw problem(error.what());
  }
}

// The issuer's metadata, by OpenID Connect's discovery or RFC 8414's.
json fetch_metadata(const settings::Http& settings, const std::stop_token& stop) {
  const base::Url url = base::parse_url(settings.issuer).value();
  const std::string path = url.target.substr(0, url.target.find_last_not_of('/') + 1);
  json metadata;
  try {
    metadata = fetch(url.origin() + path + "/.well-known/openid-configuration", settings, stop);
  } catch (const std::runtime_error&) {
    metadata = fetch(url.origin() + "/.well-known/oauth-authorization-server" + path, settings, stop);
  }
  if (member(metadata, "issuer") != settings.issuer) {
    throw std::runtime_error(fmt::format("the issuer calls itself \"{}\"; http.issuer must be exactly that",
                                         base::text_of(member(metadata, "issuer"))));
  }
  return metadata;
}

Issuer::Keys fetch_keys(const std::string& address, const settings::Http& settings, const std::stop_token& stop) {
  const json document = fetch(address, settings, stop);
  if (!member(document, "keys").is_array()) throw std::runtime_error(address + ": it is not a set of keys");
  auto keys = std::make_shared<std::vector<SigningKey>>();
  for (const json& jwk : document["keys"]) {
    if (std::optional<SigningKey> key = SigningKey::from_jwk(jwk)) keys->push_back(std::move(*key));
  }
  if (keys->empty()) base::log_warning("{} has no usable signing key, so every token is refused", address);
  return keys;
}

}  // namespace

Issuer::Issuer(settings::Http settings)
    : settings_(std::move(settings)), fetcher_([this](const std::stop_token& stop) { keep_fresh(stop); }) {}

Issuer::Keys Issuer::keys() const {
  const std::lock_guard lock(mutex_);
  return keys_;
}

Issuer::Keys Issuer::fresher_keys() {
  std::unique_lock lock(mutex_);
  if (!is_fetching_ && Clock::now() >= next_wish_) {
    next_wish_ = Clock::now() + least_gap;
    is_fetching_ = true;
    changed_.notify_all();
  }
  if (waiting_ == max_waiting) return keys_;
  ++waiting_;
  changed_.wait_for(lock, patience, [this] { return !is_fetching_; });
  --waiting_;
  return keys_;
}

std::vector<std::string> Issuer::origins() const {
  std::vector<std::string> all{base::parse_url(settings_.issuer).value().origin()};
  const std::lock_guard lock(mutex_);
  if (!token_origin_.empty()) base::add_once(all, token_origin_);
  return all;
}

std::string Issuer::discover(const std::stop_token& stop) {
  const json metadata = fetch_metadata(settings_, stop);
  const std::optional<base::Url> endpoint = base::parse_url(base::text_at(metadata, "token_endpoint"));
  const std::lock_guard lock(mutex_);
  token_origin_ = endpoint ? endpoint->origin() : "";
  return base::text_at(metadata, "jwks_uri");
}

// With jwks_url the keys need no metadata, and the issuer's own URL may be out of our reach.
void Issuer::discover_for_the_page(const std::stop_token& stop) {
  try {
    discover(stop);
  } catch (const std::exception& error) {
    if (!stop.stop_requested())
      base::log_warning("the chat page can get tokens only from the issuer's own origin: {}", error.what());
  }
}

void Issuer::keep_fresh(const std::stop_token& stop) {
  os::Thread discovery;
  if (!settings_.jwks_url.empty() && !settings_.client_id.empty()) {
    discovery = os::Thread([this](const std::stop_token& ended) { discover_for_the_page(ended); });
  }
  while (!stop.stop_requested()) {
    Keys fetched;
    try {
      fetched = fetch_keys(settings_.jwks_url.empty() ? discover(stop) : settings_.jwks_url, settings_, stop);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) base::log_error("cannot fetch the issuer's keys: {}", error.what());
    }
    std::unique_lock lock(mutex_);
    if (fetched) keys_ = fetched;
    is_fetching_ = false;
    changed_.notify_all();
    changed_.wait_for(lock, stop, fetched ? refresh_interval : retry_interval, [this] { return is_fetching_; });
    is_fetching_ = true;
  }
}

}  // namespace api
