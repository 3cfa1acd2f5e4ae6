#include "server/agent/gateway.h"

#include <fmt/core.h>

#include "base/http_client.h"
#include "base/log.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/url.h"

namespace agent {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr std::size_t max_reply_bytes = 1 << 20;
constexpr int max_attempts = 3;

base::Error unavailable(std::string message, std::string hint) {
  return {base::Code::model_unavailable, std::move(message), std::move(hint)};
}

std::string api_key_of(const settings::Model& model, const base::Environment& environment) {
  if (model.api_key_env.empty()) return {};
  std::string key = base::trimmed(environment[model.api_key_env]);
  if (key.empty()) {
    throw unavailable("The model's API key is not set.",
                      "Set the variable that the catalog's model.api_key_env names.");
  }
  if (base::is_placeholder(key))
    throw unavailable(base::unfilled(model.api_key_env) + '.', "Set it to the model's API key.");
  return key;
}

std::vector<std::string> headers_for(const settings::Model& model, const std::string& key) {
  if (key.empty()) return {};
  return {model.api_key_header.empty() ? "Authorization: Bearer " + key : model.api_key_header + ": " + key};
}

base::Fetched post_once(const base::Fetch& post, const Deadline& deadline) {
  try {
    base::Fetched response = base::fetch(post);
    deadline.check();
    return response;
  } catch (const base::FetchError& error) {
    deadline.check();
    if (error.cause == base::FetchError::Cause::too_large) {
      throw unavailable(fmt::format("The model's reply passes the limit of {} bytes.", max_reply_bytes), "Try again.");
    }
    base::log_error("no reply from the model's gateway at {}: {}", post.url.origin(), error.what());
    throw unavailable("The model's gateway cannot be reached, or hung up.",
                      "Check that it runs at the catalog's model.url. The cause is in the log.");
  }
}

bool may_pass(int status) { return status == 408 || status == 429 || status >= 500; }

std::string hint_for(const base::Fetched& response, const settings::Model& model) {
  const int status = response.status;
  if (response.retry_after && may_pass(status)) {
    return fmt::format("Try again in {} s.", response.retry_after->count());
  }
  if (may_pass(status)) return "Try again shortly. Its words are in the log.";
  if (status == 401 || status == 403) return "Check model.api_key_header, and the key that model.api_key_env names.";
  if (status == 402) return "Check the credit of the key's account.";
  if (status < 400 || status == 404 || status == 405) return "Check the catalog's model.url and model.name.";
  return model.tool_calls ? "Its words are in the log. For a model without tool calls, set model.tool_calls to false."
                          : "Its words are in the log.";
}

// DeepSeek wants its reasoning back even for earlier questions, of which only the words are kept.
bool misses_reasoning(const base::Fetched& response) {
  return response.status == 400 && response.body.find("reasoning_content") != std::string::npos;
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

ModelReply next_reply(const settings::Model& model, const base::Environment& environment, Conversation& conversation,
                      const Deadline& deadline, const Progress& progress) {
  const std::string key = api_key_of(model, environment);
  base::Fetch post{.url = base::parse_url(model.url).value(),
                   .headers = headers_for(model, key),
                   .max_body_bytes = max_reply_bytes,
                   .stop = deadline.token()};
  for (int attempt = 1;; ++attempt) {
    post.json = conversation.request();
    base::Fetched response = post_once(post, deadline);
    if (response.status == 200) {
      const nlohmann::json completion = parse_bounded(response.body);
      response.status = status_within(completion);
      if (response.status == 200) return read_completion(completion);
    }
    if (misses_reasoning(response) && conversation.fill_in_reasoning()) continue;
    base::log_warning("the model's gateway answered {}: {}", response.status,
                      base::abbreviate(without_key(response.body.substr(0, 4096), key), 500));
    const milliseconds wait = response.retry_after ? milliseconds(*response.retry_after) : attempt * 500ms;
    if (!may_pass(response.status) || attempt >= max_attempts || wait >= deadline.remaining()) {
      throw unavailable(fmt::format("The model's gateway answered with status {}.", response.status),
                        hint_for(response, model));
    }
    progress(fmt::format("The gateway is not ready; trying again in {} ms", wait.count()));
    deadline.sleep(wait);
  }
}

}  // namespace agent
