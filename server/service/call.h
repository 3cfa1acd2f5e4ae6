#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"

namespace service {

// How the person behind a caller is asked to approve an action. As it starts out, there is no way.
struct Person {
  enum class Answer { none, yes, no, dismissed };

  // Either this waits for the answer,
  std::function<Answer(const std::string& prompt, std::chrono::steady_clock::time_point deadline)> ask;
  // or the call returns the prompt with a state, and is repeated with that state and the answer.
  bool answers_by_retry = false;
  std::string state;
  Answer answer = Answer::none;
};

// Who calls. The transport fills it in; nothing in it comes from the model.
struct Caller {
  std::string actor;
  std::map<std::string, std::string> tenants;  // By the database's name.
  std::string client;
  std::optional<std::vector<std::string>> scopes;  // Those of a token. A caller without one has them all.
  std::string question;                            // What a person asked, when the agent calls for them.
  Person person;

  // Empty if there is none.
  std::string tenant_in(const std::string& database) const {
    const auto found = tenants.find(database);
    return found == tenants.end() ? "" : found->second;
  }
  bool has_scope(std::string_view scope) const {
    return !scopes || std::find(scopes->begin(), scopes->end(), scope) != scopes->end();
  }
};

// The context of one call: who makes it, and what can end it early.
struct Call {
  using Clock = base::Clock;

  Caller caller;
  std::stop_token stop;
  Clock::time_point received = Clock::now();              // The wait for a connection counts from here.
  Clock::time_point deadline = Clock::time_point::max();  // Where it is sooner than the database's own limits.
  bool queue_is_full = false;
  // Set when it first gets a connection: all its statements, follow-ups too, share the one time limit.
  mutable std::optional<Clock::time_point> work_ends_at;

  // A call of its own for the same caller, with a new time limit: the agent's next, or one after a person's answer.
  Call anew() const {
    Call later = *this;
    later.received = Clock::now();
    later.work_ends_at.reset();
    return later;
  }
};

}  // namespace service
