#include "protocol/http/streamable_http.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/json_reader.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {
namespace {

using base::member;
using base::text_of;
using nlohmann::json;

HttpResponse refusal(int status, const RpcError& error, Exchange exchange, Features& features) {
  Session session(features.list_changes(), {});
  return {status, session.answer(session.refuse(std::move(exchange), error), {features})};
}

std::string decoded(std::string_view header) {
  constexpr std::string_view start = "=?base64?";
  constexpr std::string_view end = "?=";
  if (!header.starts_with(start) || !header.substr(start.size()).ends_with(end)) return std::string(header);
  return base::decode_base64(std::string(header.substr(start.size(), header.size() - start.size() - end.size())))
      .value_or("");
}

// A proxy may route or refuse by these headers, so each must say what the body does.
const char* mismatched_header(const HttpRequest& request, const json& message) {
  const std::string& method = text_of(member(message, "method"));
  const json& version = *modern_version_in(message);
  if (version.is_string() && request.header("mcp-protocol-version") != text_of(version)) return "MCP-Protocol-Version";
  if (request.header("mcp-method") != method) return "Mcp-Method";
  if (method != "tools/call" && method != "prompts/get" && method != "resources/read") return nullptr;
  const std::string& name = text_of(member(member(message, "params"), method == "resources/read" ? "uri" : "name"));
  return decoded(request.header("mcp-name")) == name ? nullptr : "Mcp-Name";
}

HttpResponse accepted_or(int status, std::string reply) { return {reply.empty() ? 202 : status, std::move(reply)}; }

// Plain JSON, unless a question or news of progress has to go first.
std::optional<HttpResponse> respond(Session& session, Exchange exchange, int status, bool streams_if_cancelled,
                                    HttpRequest& request, const StreamableHttp::Client& client) {
  std::atomic<bool> is_streaming = false;
  const Send send = [&](std::string message) {
    is_streaming = true;
    request.events->send(std::move(message));
  };
  std::string reply = session.answer(std::move(exchange), {client.features, send, client.queue_is_full});
  if (!is_streaming && !(streams_if_cancelled && reply.empty())) return accepted_or(status, std::move(reply));
  if (!reply.empty()) send(std::move(reply));
  request.events->end();
  return std::nullopt;
}

std::optional<HttpResponse> handle_modern(HttpRequest& request, Exchange exchange,
                                          const StreamableHttp::Client& client) {
  if (const char* header = mismatched_header(request, exchange.message())) {
    const std::string reason = fmt::format("The header {} is missing, or differs from the body.", header);
    return refusal(400, {RpcCode::header_mismatch, reason}, std::move(exchange), client.features);
  }
  const bool listens = request.header("mcp-method") == "subscriptions/listen" && exchange.message().contains("id");
  const auto session =
      std::make_shared<Session>(client.features.list_changes(),
                                [events = request.events](std::string message) { events->send(std::move(message)); });
  exchange = session->receive(std::move(exchange));
  const std::optional<RpcCode> refused = exchange.refusal();
  if (listens && !refused) {
    request.events->keep_open([session] { session->end_subscriptions(); });
    return std::nullopt;
  }
  const std::stop_callback on_disconnect(request.disconnected, [&] { session->close(); });
  const int status = !refused ? 200 : refused == RpcCode::method_not_found ? 404 : 400;
  return respond(*session, std::move(exchange), status, false, request, client);
}

std::optional<HttpResponse> answer_legacy(HttpSession& session, Exchange exchange, HttpRequest& request,
                                          const StreamableHttp::Client& client) {
  exchange = session.receive(std::move(exchange));
  // Legacy clients take any status but 200 for a broken transport, so only a bad envelope gets one.
  const int status = exchange.refusal() == RpcCode::invalid_request ? 400 : 200;
  const bool is_call = exchange.has_call();
  return respond(session.session, std::move(exchange), status, is_call, request, client);
}

}  // namespace

std::optional<HttpResponse> StreamableHttp::handle(HttpRequest& request, const Client& client) {
  const bool is_post = request.method == "POST";
  Exchange exchange(request.body);
  if (is_post && exchange.refusal()) {
    return HttpResponse{400,
                        Session(client.features.list_changes(), {}).answer(std::move(exchange), {client.features})};
  }
  const json& message = exchange.message();
  if (is_post && modern_version_in(message) != nullptr) return handle_modern(request, std::move(exchange), client);

  const std::string_view version = request.header("mcp-protocol-version");
  const std::optional<Revision> revision = revision_named(version);
  const bool is_of_modern_client = revision && is_modern(*revision);
  if (!is_post && (is_of_modern_client || request.header("mcp-session-id").empty() ||
                   (request.method != "GET" && request.method != "DELETE"))) {
    return HttpResponse{.status = 405, .headers = {{"Allow", "POST"}}};
  }
  if (is_of_modern_client) {
    const bool is_notification = message.contains("method") && !message.contains("id");
    const RpcError error(RpcCode::invalid_params, "params._meta needs the protocol version of the header.");
    HttpResponse response = refusal(400, error, std::move(exchange), client.features);
    return is_notification ? HttpResponse{202} : std::move(response);
  }
  if (!version.empty() && !revision && text_of(member(message, "method")) != "initialize") {
    const RpcError error(RpcCode::invalid_request, "The header MCP-Protocol-Version names no supported revision.");
    return refusal(400, error, std::move(exchange), client.features);
  }
  return handle_legacy(request, std::move(exchange), client);
}

std::optional<HttpResponse> StreamableHttp::handle_legacy(HttpRequest& request, Exchange exchange,
                                                          const Client& client) {
  const std::string id(request.header("mcp-session-id"));
  const std::string method = request.method == "POST" ? text_of(member(exchange.message(), "method")) : "";
  if (method == "initialize" || (method == "ping" && id.empty())) {
    const auto session = std::make_shared<HttpSession>(client.features.list_changes());
    exchange = session->receive(std::move(exchange));
    const bool opens = method == "initialize" && !exchange.refusal() && exchange.message().contains("id");
    HttpResponse response = accepted_or(200, session->session.answer(std::move(exchange), {client.features}));
    if (opens) response.headers.emplace_back("Mcp-Session-Id", sessions_.add(client.user, session));
    return response;
  }
  if (id.empty()) {
    const RpcError error(method.empty() ? RpcCode::invalid_request : RpcCode::invalid_params,
                         "Send initialize and then its Mcp-Session-Id, or give the protocol version in params._meta.");
    return refusal(400, error, std::move(exchange), client.features);
  }
  const std::shared_ptr<HttpSession> session = sessions_.find(id, client.user);
  if (!session) {
    const RpcError error(RpcCode::invalid_request, "The session has ended. Initialize again.");
    return refusal(404, error, std::move(exchange), client.features);
  }
  if (request.method == "POST") return answer_legacy(*session, std::move(exchange), request, client);
  if (request.method == "DELETE") {
    session->session.close();
    sessions_.remove(id);
    return HttpResponse{200};
  }
  request.events->keep_open([] {});
  session->notify_on(request.events);
  return std::nullopt;
}

}  // namespace protocol
