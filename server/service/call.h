#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace service {

// How the person behind a caller is asked to approve an action. As it starts out, there is no way.
struct Person {
  enum class Answer { none, yes, no, dismissed };

  // Either this waits for the answer,
  std::function<Answer(const std::string& question, std::chrono::steady_clock::time_point deadline)> ask;
  // or the call returns the question with a state, and is repeated with that state and the answer.
  bool answers_by_retry = false;
  std::string state;
  Answer answer = Answer::none;
};

// Who calls. The transport fills it in; nothing in it comes from the model.
struct Caller {
  std::string actor;
  std::string tenant;
  std::string client;
  std::stop_token stop;
  std::chrono::steady_clock::time_point received = std::chrono::steady_clock::now();
  bool queue_is_full = false;
  std::optional<std::vector<std::string>> scopes;  // Those of a token. A caller without one has them all.
  std::string question;                            // What a person asked, when the agent calls for them.
  Person person;

  bool has_scope(std::string_view scope) const {
    return !scopes || std::find(scopes->begin(), scopes->end(), scope) != scopes->end();
  }
};

}  // namespace service
