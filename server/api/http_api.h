#pragma once

#include "protocol/http/streamable_http.h"
#include "server/api/gate.h"
#include "server/api/live_service.h"
#include "server/api/metrics.h"
#include "server/api/readiness.h"
#include "server/service/call_slots.h"

namespace api {

// A request that the gate has admitted.
struct Visit {
  protocol::HttpRequest& request;
  service::Service& service;
  const Identity& identity;
  bool queue_is_full;

  // It is cancelled if the client leaves.
  service::Call call() const;
};

// The routes of `serve --http`. Add any before the first request; it is then thread-safe.
class HttpApi final : public protocol::HttpRoutes {
 public:
  using Response = std::optional<protocol::HttpResponse>;

  // So many calls may run or wait at once.
  static constexpr std::size_t max_calls = 128;
  static constexpr std::size_t max_calls_per_actor = 32;  // Where there are tokens.
  // Enough for all that may wait at once, and some more for cancellations, answers and refusals.
  static constexpr std::size_t workers = max_calls + Issuer::max_waiting + Strangers::max_waiting + 16;

  HttpApi(LiveService& live, Gate& gate, const Metrics& metrics);

  // A GET that needs no token.
  void add_page(const std::string& path, std::function<protocol::HttpResponse()> page);
  // A POST that needs a token with all of `scopes`.
  void add_call(const std::string& path, const Scopes& scopes, const std::function<Response(const Visit&)>& call);

  Response answer_at_once(const protocol::HttpRequest& request, bool has_free_worker) override;
  Response screen(const protocol::HttpRequest& request) override;
  Response handle(protocol::HttpRequest& request) override;

  // For when no more requests will come.
  void end_elicitations() { mcp_.end_elicitations(); }

 private:
  // A route that needs a token.
  struct Route {
    Scopes scopes;  // Those that a challenge asks for.
    std::function<Response(const Visit&)> serve;
  };

  Response serve_mcp(const Visit& visit);
  protocol::HttpResponse resource_metadata() const;
  protocol::HttpResponse readiness(const Readiness::Finding& finding) const;

  LiveService& live_;
  Gate& gate_;
  const Metrics& metrics_;
  Scopes scopes_;
  service::CallSlots slots_;
  protocol::StreamableHttp mcp_;
  std::map<std::string, std::function<protocol::HttpResponse()>> pages_;
  std::map<std::string, Route> calls_;
  Readiness readiness_{live_};
};

// The request's body, which must be one JSON object. Throws base::Error.
nlohmann::json object_in_body(protocol::HttpRequest& request);

}  // namespace api
