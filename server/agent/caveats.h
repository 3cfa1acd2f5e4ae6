// What a person must know before relying on a query's rows. The model can neither drop nor soften it.
#pragma once

#include <vector>

#include "server/agent/outcome.h"

namespace agent {

struct Caveat {
  std::string_view code;  // Of its warning, if it has one.
  std::string message;

  bool operator==(const Caveat&) const = default;
};

// Each warning in a person's terms, and then, without a code, whether the model read only some of the rows.
std::vector<Caveat> caveats_of(const Outcome& query);

}  // namespace agent
