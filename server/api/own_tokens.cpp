#include "server/api/own_tokens.h"

#include <fmt/core.h>
#include <openssl/crypto.h>

#include "base/log.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/yaml.h"
#include "server/api/tokens.h"

namespace api {
namespace {

constexpr std::size_t shortest_shared_token = 32;
constexpr const char* shared_actor = "shared-token";
// What kept the file from being read can pass with no change to the file.
constexpr std::chrono::milliseconds broken_file_retry{500};

std::string hash_of_shared(const std::string& variable, const base::Environment& environment) {
  if (variable.empty()) return {};
  const std::string token = base::trimmed(environment[variable]);
  if (base::is_placeholder(token)) throw base::FileError(base::unfilled(variable));
  if (token.size() < shortest_shared_token || std::ranges::any_of(token, [](char c) { return c <= ' ' || c > '~'; })) {
    throw base::FileError(fmt::format(
        "{}, which http.token_env names, {} at least {} ASCII characters with no space; `openssl rand -hex 32` makes "
        "one",
        variable, token.empty() ? "is not set. It needs a token of" : "must hold a token of", shortest_shared_token));
  }
  return hash_of(token);
}

bool are_equal_in_constant_time(const std::string& one, const std::string& other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

Identity holder_of_shared(const service::Service& service) {
  service::Caller caller = service.local_caller();
  caller.actor = shared_actor;
  caller.scopes = reading_scopes();
  return {std::move(caller)};
}

Identity holder_of(const StoredToken& token, const service::Service& service) {
  if (token.has_expired()) throw BadToken("The token has expired.");
  service::Caller caller{.actor = token.actor, .scopes = token.scopes};
  for (const policy::Catalog* catalog : service.catalogs()) {
    if (catalog->tenant) caller.tenants[catalog->name] = token.tenant;
  }
  return {std::move(caller)};
}

}  // namespace

OwnTokens::OwnTokens(const settings::Http& settings, const base::Environment& environment)
    : shared_hash_(hash_of_shared(settings.token_env, environment)), file_(settings.tokens_file) {
  if (file_.empty()) return;
  watch_.emplace(file_);
  read_file();
  if (stored_ && stored_->empty()) base::log_warning("{} has no token yet; the command `token create` adds one", file_);
}

std::optional<Identity> OwnTokens::identity_of(std::string_view token, const service::Service& service) {
  const std::string hash = hash_of(token);
  if (are_equal_in_constant_time(hash, shared_hash_)) return holder_of_shared(service);
  const Stored tokens = stored();
  if (!tokens) return std::nullopt;
  const StoredToken* match = nullptr;
  for (const StoredToken& one : *tokens) {
    if (are_equal_in_constant_time(hash, one.sha256)) match = &one;
  }
  return match != nullptr ? std::optional(holder_of(*match, service)) : std::nullopt;
}

const char* OwnTokens::reason_for_unknown() {
  return stored() ? "The token is not known. It may be mistyped or revoked."
                  : "The server's tokens file is broken, so all its tokens are refused.";
}

OwnTokens::Stored OwnTokens::stored() {
  const std::lock_guard lock(mutex_);
  if (watch_ && (watch_->changed_since_mark() || (!stored_ && base::Clock::now() >= next_retry_))) {
    watch_->mark();
    read_file();
  }
  return stored_;
}

void OwnTokens::read_file() {
  stored_ = nullptr;
  next_retry_ = base::Clock::now() + broken_file_retry;
  try {
    stored_ = std::make_shared<std::vector<StoredToken>>(read_tokens(file_));
    problem_.clear();
  } catch (const base::FileError& error) {
    if (std::exchange(problem_, error.what()) != error.what())
      base::log_error("all tokens are refused in {}", problem_);
  }
}

}  // namespace api
