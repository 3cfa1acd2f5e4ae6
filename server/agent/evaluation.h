#pragma once

#include <string>

#include "server/agent/golden.h"
#include "server/service/service.h"

namespace agent {

struct Verdict {
  std::string problem;  // Empty for a pass.
  std::string model_sql;
  std::optional<std::vector<Row>> expected;
  std::optional<std::vector<Row>> actual;
};

// Runs only the reference query, and holds it against the known rows if there are any.
Verdict judge_reference(service::Service& service, const GoldenQuestion& golden, const service::Call& call);

// Asks the model, unless the reference itself is at fault.
Verdict judge_answer(service::Service& service, const GoldenQuestion& golden, const service::Call& call);

}  // namespace agent
