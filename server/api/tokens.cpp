#include "server/api/tokens.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/base64.h"
#include "base/json_reader.h"
#include "base/text.h"

namespace api {
namespace {

using base::member;
using base::text_of;
using nlohmann::json;

// A token is often used the moment that it is made, on a clock that may be a little behind the issuer's.
constexpr double early_seconds = 5;

void require(bool holds, const char* complaint) {
  if (!holds) throw BadToken(complaint);
}

json object_in(std::string_view part) {
  std::string text = base::decode_base64(std::string(part)).value_or("");
  json object;
  try {
    base::read_json(text, object);
  } catch (const base::JsonError&) {
    object = nullptr;
  }
  require(object.is_object(), "The token is not a JWT.");
  return object;
}

void verify_signature(const json& header, std::string_view signed_part, std::string_view signature, Issuer& issuer) {
  const std::string& algorithm = text_of(member(header, "alg"));
  require(is_accepted_algorithm(algorithm) && !header.contains("crit"), "The token's algorithm is not accepted.");
  const std::string& key_id = text_of(member(header, "kid"));
  const std::string bytes = base::decode_base64(std::string(signature)).value_or("");
  const auto is_signed_by = [&](const Issuer::Keys& keys) {
    return keys && std::ranges::any_of(*keys, [&](const SigningKey& key) {
             return (key_id.empty() || key.id() == key_id) && key.verifies(algorithm, signed_part, bytes);
           });
  };
  Issuer::Keys keys = issuer.keys();
  if (is_signed_by(keys)) return;
  const bool may_be_new = !keys || key_id.empty() || std::ranges::count(*keys, key_id, &SigningKey::id) == 0;
  if (may_be_new && !(keys = issuer.fresher_keys())) throw NoKeys();
  require(may_be_new && is_signed_by(keys), "The token's signature is not the issuer's.");
}

void verify_claims(const json& claims, const settings::Http& settings) {
  require(member(claims, "iss") == settings.issuer, "The token is from another issuer.");
  const json& audience = member(claims, "aud");
  require(audience.is_array() ? base::contains(audience, settings.resource) : audience == settings.resource,
          "The token is for another audience.");
  const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  const json& expiry = member(claims, "exp");
  require(expiry.is_number() && now < expiry.get<double>(), "The token has expired, or has no expiry.");
  const json& start = member(claims, "nbf");
  require(start.is_null() || (start.is_number() && start.get<double>() <= now + early_seconds),
          "The token is not valid yet.");
  require(!claims.contains("cnf"), "The token is bound to a key, and cannot be used as a bearer's.");
}

// libpq would end the text at a NUL, and so make it another's.
std::string name_in(const json& claim) {
  if (claim.is_number_integer()) return claim.dump();
  return base::contains(text_of(claim), '\0') ? "" : text_of(claim);
}

const json& claim_at(const json& claims, const std::vector<std::string>& path) {
  const json* claim = &claims;
  for (const std::string& name : path) claim = &member(*claim, name);
  return *claim;
}

std::vector<std::string> scopes_in(const json& claims) {
  std::vector<std::string> scopes;
  for (const char* name : {"scope", "scp"}) {
    const json& claim = member(claims, name);
    std::istringstream words(text_of(claim));
    for (std::string word; words >> word;) scopes.push_back(word);
    if (!claim.is_array()) continue;
    for (const json& item : claim) scopes.push_back(text_of(item));
  }
  return scopes;
}

}  // namespace

Identity identity_in(std::string_view token, const service::Service& service, Issuer& issuer) {
  require(std::ranges::count(token, '.') == 2, "The token is not a JWT.");
  const std::size_t first = token.find('.');
  const std::size_t last = token.rfind('.');
  verify_signature(object_in(token.substr(0, first)), token.substr(0, last), token.substr(last + 1), issuer);
  const json claims = object_in(token.substr(first + 1, last - first - 1));
  verify_claims(claims, service.settings().http);
  service::Caller bearer{.actor = name_in(member(claims, "sub")),
                         .client = text_of(member(claims, claims.contains("client_id") ? "client_id" : "azp")),
                         .scopes = scopes_in(claims)};
  require(!bearer.actor.empty(), "The token names no subject.");
  for (const policy::Catalog* catalog : service.catalogs()) {
    if (catalog->tenant) bearer.tenants[catalog->name] = name_in(claim_at(claims, catalog->tenant->claim));
  }
  return {std::move(bearer)};
}

}  // namespace api
