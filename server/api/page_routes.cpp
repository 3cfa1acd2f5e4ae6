#include "server/api/page_routes.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "server/agent/page.h"

namespace api {
namespace {

// The page may load only its own files, turn no string into markup, and talk only to us and to the issuer.
protocol::HttpHeaders page_headers(const Gate& gate) {
  return {{"Content-Security-Policy",
           fmt::format("default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'{}; "
                       "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                       "require-trusted-types-for 'script'; trusted-types 'none'",
                       gate.issuer() ? ' ' + base::join(gate.issuer()->origins(), " ") : "")},
          {"Referrer-Policy", "strict-origin"}};  // The address holds the authorization code for a moment.
}

base::Json sign_in_settings(const Gate& gate, const settings::Http& settings) {
  // Entra names the API in each scope, and refuses a `resource` beside that. Auth0 looks for `audience`.
  const bool has_audience = !settings.audiences.empty();
  const bool is_named_by_scopes = has_audience && !settings.scope_prefix.empty();
  return {{"issuer", settings.issuer},
          {"client_id", settings.client_id},
          {"resource", is_named_by_scopes ? "" : settings.resource},
          {"audience", has_audience && !is_named_by_scopes ? settings.audiences.front() : ""},
          {"scope", base::join(gate.as_at_the_issuer(reading_scopes()), " ")},
          {"own_tokens", settings.has_own_tokens()}};
}

// Whom a token stands for, and what it lacks for the page. It reads no database.
HttpApi::Response account(const Visit& visit) {
  const service::Caller caller = visit.identity.as_caller(visit.service);
  Scopes missing = reading_scopes();
  std::erase_if(missing, [&](const std::string& scope) { return caller.has_scope(scope); });
  base::Json tenants = base::Json::object();
  bool can_read_any = false;
  for (const policy::Catalog* catalog : visit.service.catalogs()) {
    const std::string tenant = caller.tenant_in(catalog->name);
    if (!tenant.empty()) tenants[catalog->name] = tenant;
    can_read_any = can_read_any || !catalog->tenant || !tenant.empty();
  }
  return protocol::HttpResponse{200, base::compact(base::Json{{"status", "ok"},
                                                              {"actor", caller.actor},
                                                              {"tenants", tenants},
                                                              {"missing_scopes", missing},
                                                              {"lacks_tenant", !can_read_any}})};
}

}  // namespace

void add_page_routes(HttpApi& api, const Gate& gate, const settings::Http& settings) {
  api.add_call("/api/account", {}, account);
  std::vector<agent::PageFile> files = agent::page_files();
  files.push_back({"/page/settings.json", "application/json", base::compact(sign_in_settings(gate, settings))});
  for (const agent::PageFile& file : files) {
    api.add_page(file.path, [file, &gate] {
      return protocol::HttpResponse{200, file.content, file.content_type, page_headers(gate)};
    });
  }
}

}  // namespace api
