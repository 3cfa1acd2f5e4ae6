#include "protocol/mcp/subscriptions.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {
namespace {

using base::JsonWriter;
using base::member;

constexpr std::string_view tools_key = "toolsListChanged";
constexpr std::string_view resources_key = "resourcesListChanged";

bool asks_for(const nlohmann::json& filter, std::string_view key) {
  const nlohmann::json& flag = member(filter, key);
  if (flag.is_boolean()) return flag.get<bool>();
  if (flag.is_null()) return false;
  throw RpcError(RpcCode::invalid_params, fmt::format("params.notifications.{} must be true or false.", key));
}

void write_subscription(const std::string& id, JsonWriter& out) {
  if (!id.empty())
    out.key("_meta").begin_object().key("io.modelcontextprotocol/subscriptionId").splice(id).end_object();
}

std::string list_changed(std::string_view method, const std::string& id) {
  JsonWriter message = begin_notification(method);
  write_subscription(id, message);
  return end_notification(message);
}

}  // namespace

Subscriptions::Subscriptions(ListChanges& changes, Send send)
    : send_(std::move(send)), listener_(changes, [this] { notify(); }) {}

void Subscriptions::listen_to_all() {
  const std::lock_guard lock(mutex_);
  wanted_[""] = {.tools = true, .resources = true};
}

void Subscriptions::listen(const std::string& id, const nlohmann::json& params) {
  const nlohmann::json& filter = member(params, "notifications");
  if (!filter.is_object()) throw RpcError(RpcCode::invalid_params, "params.notifications must be an object.");
  const Wanted wanted{asks_for(filter, tools_key), asks_for(filter, resources_key)};

  JsonWriter message = begin_notification("notifications/subscriptions/acknowledged");
  write_subscription(id, message);
  message.key("notifications").begin_object();
  if (wanted.tools) message.key(tools_key).boolean(true);
  if (wanted.resources) message.key(resources_key).boolean(true);
  message.end_object();

  const std::lock_guard lock(mutex_);
  if (wanted_.size() - wanted_.count("") == max_subscriptions) {
    throw RpcError(RpcCode::invalid_request, fmt::format("{} subscriptions are open. Cancel one.", max_subscriptions));
  }
  wanted_[id] = wanted;
  send_(end_notification(message));
}

bool Subscriptions::contains(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  return wanted_.contains(id);
}

void Subscriptions::cancel(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (!id.empty()) wanted_.erase(id);
}

std::vector<std::string> Subscriptions::complete() {
  const std::lock_guard lock(mutex_);
  wanted_.erase("");
  std::vector<std::string> ids;
  for (const auto& [id, wanted] : std::exchange(wanted_, {})) {
    JsonWriter reply = begin_result(id);
    write_subscription(id, reply.key("resultType").string("complete"));
    send_(end_result(reply));
    ids.push_back(id);
  }
  return ids;
}

void Subscriptions::notify() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, wanted] : wanted_) {
    if (wanted.tools) send_(list_changed("notifications/tools/list_changed", id));
    if (wanted.resources) send_(list_changed("notifications/resources/list_changed", id));
  }
}

}  // namespace protocol
