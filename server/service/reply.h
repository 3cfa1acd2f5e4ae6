#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/error.h"

namespace service {

struct Reply {
  std::string json;  // The result object or the error object.
  std::optional<base::Code> error;

  // For HTTP's headers.
  std::string missing_scope;
  std::optional<std::chrono::seconds> retry_after;

  // In place of all that, for a person who answers by a retry: what to ask, and the state to send back.
  std::string question;
  std::string state;
};

}  // namespace service
