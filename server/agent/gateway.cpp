#include "server/agent/gateway.h"

#include <httplib.h>
#include <spdlog/spdlog.h>

#include <charconv>
#include <ctime>
#include <future>

#include "base/text.h"
#include "base/url.h"
#include "server/database/connection/connect.h"

namespace agent {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr std::size_t max_reply_bytes = 1 << 20;
constexpr int max_attempts = 3;

struct Response {
  int status = 0;
  std::string retry_after;
  std::string body;
};

base::Error unavailable(std::string message, std::string hint) {
  return {base::Code::model_unavailable, std::move(message), std::move(hint)};
}

std::string api_key_of(const policy::ModelSettings& model) {
  if (model.api_key_env.empty()) return {};
  std::string key = database::environment(model.api_key_env);
  if (key.empty()) {
    throw unavailable("The model's API key is not set.",
                      "Set the variable that the catalog's model.api_key_env names.");
  }
  return key;
}

// The client's own limits apply to each read, so a gateway that drips bytes would outlast them.
httplib::Result send_until(const Deadline& deadline, httplib::Client& client, const httplib::Request& request) {
  client.set_connection_timeout(std::clamp<milliseconds>(deadline.remaining(), 1ms, 5s));
  client.set_read_timeout(deadline.remaining() + 1s);
  std::future<httplib::Result> result = std::async(std::launch::async, [&] { return client.send(request); });
  while (result.wait_for(20ms) != std::future_status::ready) {
    if (deadline.token().stop_requested()) client.stop();
  }
  deadline.check();
  return result.get();
}

Response post_once(const base::Url& url, const std::string& key, const std::string& body, const Deadline& deadline) {
  Response response;
  httplib::Request request;
  request.method = "POST";
  request.path = url.target;
  request.body = body;
  request.set_header("Content-Type", "application/json");
  if (!key.empty()) request.set_header("Authorization", "Bearer " + key);
  request.content_receiver = [&](const char* bytes, std::size_t size, std::uint64_t, std::uint64_t) {
    return response.body.append(bytes, size).size() <= max_reply_bytes;
  };
  httplib::Client client(url.origin());
  client.set_url_encode(false);
  client.set_tcp_nodelay(true);
  const httplib::Result result = send_until(deadline, client, request);
  if (response.body.size() > max_reply_bytes) {
    throw unavailable(fmt::format("The model's reply passes the limit of {} bytes.", max_reply_bytes), "Try again.");
  }
  if (!result) {
    spdlog::error("no reply from the model's gateway at {}: {}", url.origin(), httplib::to_string(result.error()));
    throw unavailable("The model's gateway cannot be reached, or hung up.",
                      "Check that it runs at the catalog's model.url. The cause is in the log.");
  }
  response.status = result->status;
  response.retry_after = result->get_header_value("Retry-After");
  return response;
}

// Retry-After holds seconds or a date.
std::optional<seconds> read_retry_after(const std::string& header) {
  unsigned count = 0;
  if (std::from_chars(header.data(), header.data() + header.size(), count).ec == std::errc()) return seconds(count);
  std::tm date{};
  if (strptime(header.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return std::max(seconds(timegm(&date) - std::time(nullptr)), 0s);
}

bool may_pass(int status) { return status == 429 || status >= 500; }

std::string hint_for(const Response& response, const policy::ModelSettings& model) {
  const int status = response.status;
  if (const std::optional<seconds> wait = read_retry_after(response.retry_after); wait && may_pass(status)) {
    return fmt::format("Try again in {} s.", wait->count());
  }
  if (may_pass(status)) return "Try again shortly. Its words are in the log.";
  if (status == 401 || status == 403) return "Check the key in the variable that model.api_key_env names.";
  if (status < 400 || status == 404 || status == 405) return "Check the catalog's model.url and model.name.";
  return model.tool_calls ? "Its words are in the log. For a model without tool calls, set model.tool_calls to false."
                          : "Its words are in the log.";
}

// Some gateways quote the key that they refuse.
std::string without_key(std::string text, const std::string& key) {
  constexpr std::string_view mask = "[key]";
  for (std::size_t at = 0; !key.empty() && (at = text.find(key, at)) != std::string::npos; at += mask.size()) {
    text.replace(at, key.size(), mask);
  }
  return text;
}

}  // namespace

std::string post_to_gateway(const policy::ModelSettings& model, const std::string& request, const Deadline& deadline,
                            const Progress& progress) {
  const base::Url url = base::parse_url(model.url).value();
  const std::string key = api_key_of(model);
  for (int attempt = 1;; ++attempt) {
    Response response = post_once(url, key, request, deadline);
    if (response.status == 200) return std::move(response.body);
    spdlog::warn("the model's gateway answered {}: {}", response.status,
                 base::abbreviate(without_key(response.body.substr(0, 4096), key), 500));
    const std::optional<seconds> asked_for = read_retry_after(response.retry_after);
    const milliseconds wait = asked_for ? milliseconds(*asked_for) : attempt * 500ms;
    if (!may_pass(response.status) || attempt == max_attempts || wait >= deadline.remaining()) {
      throw unavailable(fmt::format("The model's gateway answered with status {}.", response.status),
                        hint_for(response, model));
    }
    progress(fmt::format("The gateway is not ready; trying again in {} ms", wait.count()));
    deadline.sleep(wait);
  }
}

}  // namespace agent
