#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>
#include <thread>

#include "protocol/mcp/features.h"

namespace protocol::testing {

// Its tools: `echo` returns its arguments, `raw` its `json` argument as it stands, `large` a string of `bytes` bytes,
// `client` the client's name; `wait` blocks until it is released or cancelled; `fail` and `throw` do as they say.
class FakeFeatures : public Features {
 public:
  struct Seen {
    int calls = 0;
    int waiting = 0;
    int cancelled = 0;
    int malformed = 0;
    std::set<std::thread::id> threads;
  };

  ServerInfo info() const override { return {"fake", "1.2"}; }
  std::string instructions() const override { return "List, then select."; }
  std::vector<Tool> tools() const override {
    return {{"echo", "Echoes.", R"({"type":"object","properties":{"z":{},"a":{}}})", R"({"type":"object"})"},
            {"wait", "Waits.", R"({"type":"object"})", "", false}};
  }

  ListChanges& list_changes() override { return list_changes_; }

  std::optional<Outcome> call_tool(const std::string& name, const nlohmann::json& arguments,
                                   const Call& call) override {
    note([](Seen& seen) {
      ++seen.calls;
      seen.threads.insert(std::this_thread::get_id());
    });
    if (call.queue_is_full) return Outcome{R"({"error":"BUSY"})", true};
    if (name == "echo") return Outcome{arguments.dump()};
    if (name == "raw") return Outcome{arguments.at("json")};
    if (name == "large")
      return Outcome{R"({"x":")" + std::string(arguments.at("bytes").get<std::size_t>(), 'x') + "\"}"};
    if (name == "client") return Outcome{nlohmann::json{{"client", call.client}}.dump()};
    if (name == "wait") return wait(call.stop);
    if (name == "fail") return Outcome{R"({"error":"FAILED"})", true};
    if (name == "throw") throw std::runtime_error("a secret");
    return std::nullopt;
  }

  std::optional<ResourcePage> resources(std::string_view cursor) const override {
    if (cursor.empty()) return ResourcePage{{{"view://good", "good", "It can be read."}}, "more"};
    if (cursor == "more") return ResourcePage{{{"view://broken", "broken"}}};
    return std::nullopt;
  }

  std::optional<Outcome> read_resource(const std::string& uri, const Call&) override {
    if (uri == "view://good") return Outcome{R"({"name":"good"})"};
    if (uri == "view://broken") return Outcome{R"({"error":"FAILED"})", true};
    return std::nullopt;
  }

  void note_malformed(std::string_view, const nlohmann::json&, const Call&) override {
    note([](Seen& seen) { ++seen.malformed; });
  }

  void release() {
    const std::lock_guard lock(mutex_);
    released_ = true;
    changed_.notify_all();
  }

  Seen seen() {
    const std::lock_guard lock(mutex_);
    return seen_;
  }

  // Whether the count gets to `value` within a few seconds.
  bool reaches(int Seen::*count, int value) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::seconds(10), [&] { return seen_.*count >= value; });
  }

 private:
  void note(const std::function<void(Seen&)>& change) {
    const std::lock_guard lock(mutex_);
    change(seen_);
    changed_.notify_all();
  }

  Outcome wait(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { note([](Seen& seen) { ++seen.cancelled; }); });
    note([](Seen& seen) { ++seen.waiting; });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return released_ || stop.stop_requested(); });
    return {"{}"};
  }

  ListChanges list_changes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Seen seen_;
  bool released_ = false;
};

}  // namespace protocol::testing
