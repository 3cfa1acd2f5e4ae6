// The answer to a question: a result or a refusal, with what the asker needs to judge it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/agent/outcome.h"

namespace agent {

struct Answer {
  Outcome outcome;               // The last query, or whatever else ended the question.
  std::string words;             // The model's, or else ours.
  std::string declined;          // The reason, if it was.
  std::vector<Outcome> queries;  // Every attempt to get rows, in order.

  // The words, and then a line of ours for each caveat that stands.
  std::string explanation() const;

  // The outcome's result or error object, with the rest as further members.
  std::string json() const;
};

Answer explained_answer(const Outcome& outcome, const std::string& words);

// Only our words, since nothing stands behind the model's.
Answer failed_answer(const Outcome& outcome);

Answer declined_answer(const service::Reply& refusal, std::string_view reason, const std::string& words);

}  // namespace agent
