#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "server/database/connection/connection.h"

namespace database {

using TypeId = unsigned int;

// Statements that share one round trip, over the extended protocol. Queue them, call send(), then read their results
// in order. What is left unread is dropped at the end.
class Pipeline {
 public:
  explicit Pipeline(Connection& connection);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  // A statement of our own, of which only a failure is reported.
  void queue_own(const std::string& sql, const Parameters& parameters = {});
  // Parses a statement on a caller's behalf. If that fails, nothing after it is even parsed.
  void queue_confirmation(const std::string& sql);
  // Parses a caller's statement without running it. Its result has the columns.
  void queue_description(const std::string& sql, const std::vector<TypeId>& types);
  void queue(const std::string& sql, const Parameters& parameters, const std::vector<TypeId>& types);
  // For a direct connection, on which the names last until they are forgotten. Each must be a literal.
  void queue_preparing(const char* name, const std::string& sql);
  void queue_own_prepared(const char* name, const Parameters& parameters);
  void queue_prepared(const char* name);
  void queue_forgetting(const char* name);
  // Makes the first statement, which must be the only one queued yet, give one result for each row.
  void read_row_by_row();
  void send();

  // Throws SqlFailure.
  Result next();

 private:
  enum class Step { own, confirm, parse, prepare, forget, callers };

  void queued(int succeeded, Step step);
  [[noreturn]] void fail(const pg_result* result, Step step);

  Connection& connection_;
  std::deque<Step> steps_;
  std::deque<const char*> names_to_prepare_;
  const char* name_to_forget_ = nullptr;
};

}  // namespace database
