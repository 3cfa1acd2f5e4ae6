#include "server/api/gate.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/api/http_replies.h"
#include "server/api/tokens.h"

namespace api {

using protocol::HttpRequest;
using protocol::HttpResponse;

Gate::Gate(const settings::Http& settings, const base::Environment& environment, base::Url own, Strangers& strangers)
    : own_(std::move(own)),
      resource_(base::parse_url(settings.resource)),
      scope_prefix_(settings.scope_prefix),
      strangers_(strangers) {
  if (settings.has_own_tokens()) own_tokens_.emplace(settings, environment);
  if (!settings.issuer.empty()) issuer_.emplace(settings);
}

std::optional<std::string> Gate::objection_to_stranger(const HttpRequest& request) const {
  const auto is_this_machine = [&](const base::Url& url) { return url.is_loopback() || url.host == own_.host; };
  const auto host = base::parse_url(fmt::format("http://{}", request.header("host")));
  // A network's names for us are not known without a resource. A page that makes one up still has no token.
  const bool has_any_name = own_tokens_ && !resource_ && !own_.is_loopback();
  if (!host || !(has_any_name || is_this_machine(*host) || (resource_ && host->host == resource_->host))) {
    return "The Host header names neither this server nor its http.resource.";
  }
  if (request.header("origin").empty()) return std::nullopt;
  const auto origin = base::parse_url(request.header("origin"));
  if (origin && is_this_machine(*origin) && origin->port == own_.port) return std::nullopt;
  if (origin && resource_ && origin->origin() == resource_->origin()) return std::nullopt;
  if (origin && has_any_name && origin->authority() == host->authority()) return std::nullopt;
  return "Pages of this origin may not call this server.";
}

std::variant<Identity, HttpResponse> Gate::admit(const HttpRequest& request, const Scopes& scopes,
                                                 const service::Service& service) {
  const auto refused = [&](int status, const std::string& reason) {
    strangers_.note_refusal(request, reason);
    return refusal(status, reason);
  };
  if (const std::optional<std::string> reason = objection_to_stranger(request)) return refused(403, *reason);
  if (!takes_tokens()) return Identity();
  if (('&' + request.query).find("&access_token=") != std::string::npos) {
    return challenge(refused(400, "A token goes in the Authorization header, never in the URL."), "invalid_request",
                     scopes);
  }
  constexpr std::string_view scheme = "bearer ";
  std::string_view token = request.header("authorization");
  if (base::ascii_lower(token.substr(0, scheme.size())) != scheme) {
    return challenge(refused(401, "This needs the header Authorization: Bearer, with a token."), "", scopes);
  }
  token.remove_prefix(std::min(token.find_first_not_of(' ', scheme.size()), token.size()));
  try {
    return holder_of(token, service);
  } catch (const BadToken& bad) {
    return challenge(refused(401, bad.what()), "invalid_token", scopes);
  } catch (const NoKeys&) {
    return refused(503, "The issuer's keys cannot be fetched, so no token can be verified. Try again shortly.");
  }
}

Identity Gate::holder_of(std::string_view token, const service::Service& service) {
  if (own_tokens_) {
    if (std::optional<Identity> identity = own_tokens_->identity_of(token, service)) return std::move(*identity);
    if (!issuer_ || !base::contains(token, '.')) throw BadToken(own_tokens_->reason_for_unknown());
  }
  return identity_in(token, service, issuer_.value());
}

HttpResponse Gate::ask_for_scopes(HttpResponse response, const Scopes& scopes) const {
  response.status = 403;
  return challenge(std::move(response), "insufficient_scope", scopes);
}

Scopes Gate::as_at_the_issuer(Scopes scopes) const {
  for (std::string& scope : scopes) scope.insert(0, scope_prefix_);
  return scopes;
}

HttpResponse Gate::challenge(HttpResponse response, std::string_view error, const Scopes& scopes) const {
  std::vector<std::string> parts;
  if (!error.empty()) parts.push_back(fmt::format(R"(error="{}")", error));
  // Without an issuer, a client that looked for one would fail with a message that misleads.
  parts.push_back(issuer_ && resource_ ? fmt::format(R"(resource_metadata="{}{}{}")", resource_->origin(),
                                                     metadata_path, resource_->target == "/" ? "" : resource_->target)
                                       : R"(realm="mcp-readonly-sql")");
  if (!scopes.empty()) parts.push_back(fmt::format(R"(scope="{}")", base::join(as_at_the_issuer(scopes), " ")));
  response.headers.emplace_back("WWW-Authenticate", "Bearer " + base::join(parts));
  return response;
}

}  // namespace api
