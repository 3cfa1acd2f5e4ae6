#pragma once

#include <variant>

#include "base/url.h"
#include "protocol/http/http.h"
#include "server/api/identity.h"
#include "server/api/issuer.h"
#include "server/api/own_tokens.h"
#include "server/api/strangers.h"

namespace api {

using Scopes = std::vector<std::string>;

// Decides who may come in over HTTP: by which names, from which pages, and with which token. Thread-safe.
class Gate {
 public:
  // `own` is where we listen. If the settings name no source of tokens, every request is the local user's.
  Gate(const settings::Http& settings, const base::Environment& environment, base::Url own, Strangers& strangers);

  // A web page that reaches us through a name of its own shows itself in Host, and any other in Origin.
  std::optional<std::string> objection_to_stranger(const protocol::HttpRequest& request) const;

  // A refusal is audited, and asks for `scopes`.
  std::variant<Identity, protocol::HttpResponse> admit(const protocol::HttpRequest& request, const Scopes& scopes,
                                                       const service::Service& service);

  // The 403 for a token that lacks one of `scopes`.
  protocol::HttpResponse ask_for_scopes(protocol::HttpResponse response, const Scopes& scopes) const;

  // Our scopes, by the names under which the issuer grants them.
  Scopes as_at_the_issuer(Scopes scopes) const;

  bool takes_tokens() const { return issuer_ || own_tokens_; }
  const std::optional<Issuer>& issuer() const { return issuer_; }
  bool is_ready() const { return !issuer_ || issuer_->keys(); }

 private:
  protocol::HttpResponse challenge(protocol::HttpResponse response, std::string_view error, const Scopes& scopes) const;
  Identity holder_of(std::string_view token, const service::Service& service);

  const base::Url own_;
  const std::optional<base::Url> resource_;
  const std::string scope_prefix_;
  Strangers& strangers_;
  std::optional<OwnTokens> own_tokens_;
  std::optional<Issuer> issuer_;
};

constexpr const char* metadata_path = "/.well-known/oauth-protected-resource";

}  // namespace api
