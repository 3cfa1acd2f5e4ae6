#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "server/database/execute/rows.h"

namespace service {

struct Result {
  std::string json;                            // The result object.
  std::shared_ptr<const database::Rows> rows;  // Those that end it; null if it is of another kind.
  std::vector<base::Warning> warnings;
  std::string sql;  // If the server wrote it, and so gives it in the object.
  bool has_written = false;
};

struct Refusal {
  base::Error error;
  // For HTTP's headers.
  std::string missing_scope;
  std::optional<std::chrono::seconds> retry_after;
};

// For a person who approves by a retry: what to ask, and the state to send back with the answer.
struct Prompt {
  std::string text;
  std::string state;
};

// What a call comes to: one of those three.
class Reply {
 public:
  Reply(Result result) : content_(std::move(result)) {}
  Reply(Refusal refusal) : content_(std::move(refusal)) {}
  Reply(Prompt prompt) : content_(std::move(prompt)) {}

  // Each is null unless the reply is of its kind.
  const Result* result() const { return std::get_if<Result>(&content_); }
  const Refusal* refusal() const { return std::get_if<Refusal>(&content_); }
  const Prompt* prompt() const { return std::get_if<Prompt>(&content_); }
  const database::Rows* rows() const { return result() != nullptr ? result()->rows.get() : nullptr; }

  std::optional<base::Code> error() const;
  const std::vector<base::Warning>& warnings() const;

  // The result object or the error object. Not for a prompt.
  std::string json() const&;
  std::string json() &&;

 private:
  std::variant<Result, Refusal, Prompt> content_;
};

}  // namespace service
