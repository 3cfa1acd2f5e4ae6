// The answer object: a result or error object, with what the asker needs to judge it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "server/service/service.h"

namespace agent {

// A call and what came of it.
struct Outcome {
  service::Reply reply;
  std::string sql;
  std::string named_query;  // With its arguments, which are the SQL's parameters.
  nlohmann::json arguments;
};

// The result with only as many of its rows as a small model has room for.
std::string excerpt_for_model(const std::string& result);

// The model's words, and then ours on each warning, which the model can neither drop nor soften.
service::Reply explained_answer(const Outcome& outcome, const std::string& words);

// Only our words, since nothing stands behind the model's.
service::Reply failed_answer(const Outcome& outcome);

service::Reply declined_answer(const service::Reply& refusal, std::string_view reason, const std::string& words);

}  // namespace agent
