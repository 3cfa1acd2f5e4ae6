#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace audit {

// One step of an action.
struct Step {
  std::string_view name;    // Such as "action.asked".
  std::string_view answer;  // Of "action.answered".
  std::string replay_of;    // The id of the call that applied it, if this one only got its stored result.
};

// The record of one call. Each stage fills in what it learns. It never holds a result's values.
struct Event {
  // Each is one line, with no line break whatever the caller sent.
  std::string to_json() const;
  std::string to_json(const Step& step) const;

  std::string_view decision() const;

  std::string call_id;
  std::string tool;
  std::string actor;
  std::string client;
  std::string tenant;
  std::string database;
  std::string sql;
  std::string arguments;  // JSON.
  std::string question;
  std::vector<std::string> views;
  std::shared_future<std::string> fingerprint;  // Deferred, so that it can be worked out while the database works.
  std::optional<base::Code> error;
  std::string reason;        // Why the request, or its token, was not let in.
  bool turned_away = false;  // By one of our guards, with a code that the database can cause too.
  std::optional<double> cost;
  bool withholds_cost = false;  // From a caller who was refused for it. It is not stored.
  std::optional<std::size_t> row_count;
  bool truncated = false;
  std::size_t follow_up_rows = 0;  // The most that the server read to explain an empty result.
  std::chrono::steady_clock::duration duration{};
  std::chrono::steady_clock::duration pool_wait{};
};

std::string new_call_id();

// The line for so many refused requests that have no event of their own.
std::string refusals_to_json(std::size_t count);

}  // namespace audit
