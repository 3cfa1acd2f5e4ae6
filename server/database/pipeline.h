#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "server/database/connection.h"

struct pg_result;

namespace database {

using TypeId = unsigned int;
using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

// Statements that share one round trip, over the extended protocol. Queue them, call send(), then read their results
// in order. What is left unread is dropped at the end.
class Pipeline {
 public:
  explicit Pipeline(Connection& connection);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  // A statement of our own, of which only a failure is reported.
  void queue_own(const std::string& sql, const Parameters& parameters = {});
  // Parses a caller's statement without running it. Its result has the columns.
  void queue_description(const std::string& sql, const std::vector<TypeId>& types);
  void queue(const std::string& sql, const Parameters& parameters, const std::vector<TypeId>& types);
  // Makes the first statement, which must be the only one queued yet, give one result for each row.
  void read_row_by_row();
  void send();

  // Throws SqlFailure.
  Result next();

 private:
  enum class Step { own, parse, callers };

  void queued(int succeeded, Step step);
  [[noreturn]] void fail(const pg_result* result, Step step);

  Connection& connection_;
  std::deque<Step> steps_;
  bool is_sent_ = false;
};

}  // namespace database
