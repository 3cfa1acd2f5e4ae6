#include "server/api/http_api.h"

#include "base/json.h"
#include "base/json_reader.h"
#include "base/log.h"
#include "base/text.h"
#include "server/api/http_replies.h"
#include "server/api/mcp_features.h"
#include "server/service/scopes.h"

namespace api {
namespace {

using protocol::HttpRequest;
using protocol::HttpResponse;
namespace scope = service::scope;

HttpResponse plain(int status, std::string text) { return {status, std::move(text), "text/plain; charset=utf-8"}; }

HttpResponse only(const char* method) {
  HttpResponse response = refusal(405, std::string("This route takes only ") + method + '.');
  response.headers.emplace_back("Allow", method);
  return response;
}

void log_missing_scope(std::string_view path, std::string_view scope) {
  base::log_info("refused a request to {}: The token lacks the scope {}.", path, scope);
}

HttpResponse run_query(const Visit& visit) {
  try {
    return response_of(visit.service.call("run_select", object_in_body(visit.request), visit.call()));
  } catch (const base::Error& error) {
    return response_of(visit.service.refuse(visit.request.path, {error}, visit.call()));
  }
}

}  // namespace

service::Call Visit::call() const {
  return {.caller = identity.as_caller(service),
          .stop = request.disconnected,
          .received = request.received,
          .queue_is_full = queue_is_full};
}

nlohmann::json object_in_body(HttpRequest& request) {
  nlohmann::json object;
  try {
    base::read_json(request.body, object);
  } catch (const base::JsonError& error) {
    const bool is_malformed = error.cause == base::JsonError::Cause::malformed;
    throw base::Error(is_malformed ? base::Code::invalid_argument : base::Code::input_too_large, error.what());
  }
  if (!object.is_object()) throw base::Error(base::Code::invalid_argument, "The body must be one JSON object.");
  return object;
}

HttpApi::HttpApi(LiveService& live, Gate& gate, const Metrics& metrics)
    : live_(live),
      gate_(gate),
      metrics_(metrics),
      scopes_(reading_scopes()),
      slots_(max_calls, gate.takes_tokens() ? max_calls_per_actor : max_calls) {
  if (live.mode().allows_actions()) scopes_.emplace_back(scope::act);
  calls_["/mcp"] = {scopes_, [this](const Visit& visit) { return serve_mcp(visit); }};
  add_call("/query", {scope::read}, run_query);
}

void HttpApi::add_page(const std::string& path, std::function<HttpResponse()> page) { pages_[path] = std::move(page); }

void HttpApi::add_call(const std::string& path, const Scopes& scopes,
                       const std::function<Response(const Visit&)>& call) {
  const auto with_scopes = [=, this](const Visit& visit) -> Response {
    const auto missing =
        std::ranges::find_if_not(scopes, [&](const std::string& one) { return visit.identity.has_scope(one); });
    if (missing == scopes.end()) return call(visit);
    log_missing_scope(path, *missing);
    const base::Error error(base::Code::permission_denied, "The token lacks the scope " + *missing + '.',
                            "This route needs " + base::join(scopes, " ") + '.');
    return gate_.ask_for_scopes(response_of(visit.service.refuse(path, {error}, visit.call(), error.message)), scopes);
  };
  calls_[path] = {scopes, with_scopes};
}

// All but calls, and a probe that has to ask the database.
HttpApi::Response HttpApi::answer_at_once(const HttpRequest& request, bool has_free_worker) {
  const std::string& path = request.path;
  const bool is_get = request.method == "GET" || request.method == "HEAD";
  // Probes and scrapers come by whatever name the network gives them.
  if (is_get && path == "/healthz") return plain(200, "ok\n");
  if (is_get && path == "/readyz") {
    if (const std::optional<Readiness::Finding> known = readiness_.known()) return readiness(*known);
    return has_free_worker ? Response() : readiness(readiness_.last_finding());
  }
  if (is_get && path == "/metrics") {
    return HttpResponse{200, metrics_.as_text(live_.current()->databases()),
                        "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (calls_.contains(path)) {
    // The gate audits what it objects to.
    const bool is_for_the_gate = path == "/mcp" || request.method == "POST" || gate_.objection_to_stranger(request);
    return is_for_the_gate ? Response() : only("POST");
  }
  if (const std::optional<std::string> reason = gate_.objection_to_stranger(request)) return refusal(403, *reason);
  if (const auto page = pages_.find(path); page != pages_.end()) return is_get ? page->second() : only("GET");
  if (is_get && gate_.issuer() && path.starts_with(metadata_path)) return resource_metadata();
  return refusal(404, "There is no such route. MCP is at /mcp.");
}

HttpApi::Response HttpApi::screen(const HttpRequest& request) {
  if (request.path == "/readyz") return readiness(readiness_.find_out());
  const std::variant<Identity, HttpResponse> verdict =
      gate_.admit(request, calls_.at(request.path).scopes, *live_.current());
  if (const auto* refused = std::get_if<HttpResponse>(&verdict)) return *refused;
  return std::nullopt;
}

HttpApi::Response HttpApi::handle(HttpRequest& request) {
  if (request.path == "/readyz") return readiness(readiness_.find_out());
  const Route& route = calls_.at(request.path);
  const std::shared_ptr<service::Service> service = live_.current();
  const std::variant<Identity, HttpResponse> verdict = gate_.admit(request, route.scopes, *service);
  if (const auto* refused = std::get_if<HttpResponse>(&verdict)) return *refused;
  request.is_admitted = true;
  const auto& identity = std::get<Identity>(verdict);
  const std::string actor = identity.bearer ? identity.bearer->actor : "";
  const service::CallSlots::Slot slot(slots_, actor);
  return route.serve({request, *service, identity, !slot.is_granted()});
}

HttpApi::Response HttpApi::serve_mcp(const Visit& visit) {
  McpFeatures features(live_, visit.identity);
  Response response = mcp_.handle(visit.request, {visit.identity.key(), features, visit.queue_is_full});
  const std::string missing = features.missing_scope();
  if (!missing.empty()) log_missing_scope("/mcp", missing);
  if (!response || missing.empty() || response->body.starts_with('[')) return response;
  // A client asks for just what the challenge names, so it names what the token has too.
  Scopes wanted = scopes_;
  std::erase_if(wanted, [&](const std::string& one) { return one != missing && !visit.identity.has_scope(one); });
  return gate_.ask_for_scopes(std::move(*response), wanted);
}

HttpResponse HttpApi::resource_metadata() const {
  const std::shared_ptr<service::Service> service = live_.current();
  const settings::Settings& settings = service->settings();
  return {200, base::compact(base::Json{{"resource", settings.http.resource},
                                        {"resource_name", settings.registry.visible_name},
                                        {"authorization_servers", {settings.http.issuer}},
                                        {"scopes_supported", gate_.as_at_the_issuer(scopes_)},
                                        {"bearer_methods_supported", {"header"}}})};
}

HttpResponse HttpApi::readiness(const Readiness::Finding& finding) const {
  if (!finding.any_answers && finding.silent.size() <= 1) return plain(503, "the database does not answer\n");
  if (!finding.any_answers) return plain(503, "no database answers\n");
  if (!gate_.is_ready()) return plain(503, "the issuer's keys have not been fetched\n");
  return plain(200, finding.silent.empty() ? "ok\n" : "ok, but no answer from " + base::join(finding.silent) + '\n');
}

}  // namespace api
