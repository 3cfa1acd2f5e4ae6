// A question in plain language, answered by a model that may call the read tools.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/agent/answer.h"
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
const settings::Model& model_of(const settings::Settings& settings);

// Every failure becomes an answer too. It blocks
// until the model's time limit at most, and calls the service and `progress` on this thread alone.
Answer ask(service::Service& service, const Question& question, const service::Call& asker, const Progress& progress);

}  // namespace agent
