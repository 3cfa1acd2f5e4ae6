// The answer to a question: a result or a refusal, with what the asker needs to judge it.
#pragma once

#include <string>
#include <string_view>

#include "server/service/reply.h"

namespace agent {

// A call and what came of it.
struct Outcome {
  service::Reply reply;
  std::string sql;
  std::string named_query;
  std::string arguments;  // The named query's, as JSON: they are the SQL's parameters.
  std::string database;   // Empty unless there are several.
};

struct Answer {
  Outcome outcome;
  std::string explanation;
  std::string declined;  // The reason, if it was.

  // The result or error object, with the rest as further members.
  std::string json() const;
};

// The reply's object, with only as many rows as a small model has room for.
std::string excerpt_for_model(const service::Reply& reply);

// The model's words, and then ours on each warning, which the model can neither drop nor soften.
Answer explained_answer(const Outcome& outcome, const std::string& words);

// Only our words, since nothing stands behind the model's.
Answer failed_answer(const Outcome& outcome);

Answer declined_answer(const service::Reply& refusal, std::string_view reason, const std::string& words);

}  // namespace agent
