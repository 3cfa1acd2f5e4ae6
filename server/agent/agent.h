// A question in plain language, answered by a model that may call the read tools.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/service/service.h"

namespace agent {

struct Message {
  bool is_from_user = true;
  std::string text;
};

struct Question {
  std::string text;
  std::vector<Message> history;  // Oldest first.
};

// Told of each step in a line, which may hold the model's words.
using Progress = std::function<void(const std::string& step)>;

// Throws MODEL_UNAVAILABLE, saying how to add one.
const policy::ModelSettings& model_of(const policy::Catalog& catalog);

// Gives the last result or error object with `explanation` and `sql`; every failure becomes such an object. It blocks
// until the model's time limit at most, and calls the service and `progress` on this thread alone.
service::Reply ask(service::Service& service, const Question& question, const service::Caller& asker,
                   const Progress& progress);

}  // namespace agent
