#include "server/api/tokens.h"

#include <sstream>

#include "base/base64.h"
#include "base/json.h"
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

// A token must name this server. Cognito's have no `aud`, and then name a client, which must be configured as well.
void verify_audience(const json& claims, const settings::Http& settings) {
  const auto is_ours = [&](const json& name) {
    return settings.audiences.empty() ? name == settings.resource : base::contains(settings.audiences, text_of(name));
  };
  const json& audience = member(claims, "aud");
  if (audience.is_null()) {
    require(base::contains(settings.audiences, text_of(member(claims, "client_id"))),
            "The token has no audience, and no client_id that http.audience names.");
  } else {
    require(audience.is_array() ? std::any_of(audience.begin(), audience.end(), is_ours) : is_ours(audience),
            "The token is for another audience.");
  }
  // Its ID tokens have that client as their audience.
  require(member(claims, "token_use") != "id", "The token is an ID token, not an access token.");
}

void verify_claims(const json& claims, const settings::Http& settings) {
  require(member(claims, "iss") == settings.issuer, "The token is from another issuer.");
  verify_audience(claims, settings);
  const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  const json& expiry = member(claims, "exp");
  require(expiry.is_number(), "The token has no expiry.");
  require(now < expiry.get<double>(), "The token has expired.");
  const json& start = member(claims, "nbf");
  require(start.is_null() || (start.is_number() && start.get<double>() <= now + early_seconds),
          "The token is not valid yet.");
  require(!claims.contains("cnf"), "The token is bound to a key, and cannot be used as a bearer's.");
}

// libpq would end the text at a NUL, and so make it another's.
std::string name_in(const json& claim) {
  if (claim.is_number_integer()) return base::compact(claim);
  return base::contains(text_of(claim), '\0') ? "" : text_of(claim);
}

const json& claim_at(const json& claims, const std::vector<std::string>& path) {
  const json* claim = &claims;
  for (const std::string& name : path) claim = &member(*claim, name);
  return *claim;
}

// Of several tenants, none is chosen.
std::string tenant_in(const json& claim) { return name_in(claim.is_array() && claim.size() == 1 ? claim[0] : claim); }

// As RFC 9068, OpenID Connect, Okta and Entra's first version call it.
std::string client_in(const json& claims) {
  for (const char* name : {"client_id", "azp", "cid", "appid"}) {
    if (claims.contains(name)) return text_of(claims[name]);
  }
  return {};
}

std::vector<std::string> scopes_in(const json& claims, const settings::Http& settings) {
  std::vector<std::string> scopes;
  const auto add = [&](const std::string& scope) {
    scopes.push_back(scope.substr(scope.starts_with(settings.scope_prefix) ? settings.scope_prefix.size() : 0));
  };
  const auto add_all = [&](const json& claim) {
    std::istringstream words(text_of(claim));
    for (std::string word; words >> word;) add(word);
    if (!claim.is_array()) return;
    for (const json& item : claim) add(text_of(item));
  };
  add_all(member(claims, "scope"));
  add_all(member(claims, "scp"));
  if (!settings.scope_claim.empty()) add_all(claim_at(claims, settings.scope_claim));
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
                         .client = client_in(claims),
                         .scopes = scopes_in(claims, service.settings().http)};
  require(!bearer.actor.empty(), "The token names no subject.");
  for (const policy::Catalog* catalog : service.catalogs()) {
    if (catalog->tenant) bearer.tenants[catalog->name] = tenant_in(claim_at(claims, catalog->tenant->claim));
  }
  return {std::move(bearer)};
}

}  // namespace api
