#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/database/connection/connection.h"
#include "server/database/connection/failure.h"

namespace database {

using TypeId = unsigned int;

// Whose words a statement has, which decides what a caller may be told of its failure.
enum class Author { ourselves, caller };

// What is done with the answer to one statement of a pipeline.
struct Step {
  Author author = Author::ourselves;
  std::function<void(Result)> on_result;
  std::function<void(const pg_result&)> on_row;  // If set, rows come here one at a time, and are not kept.
  std::function<void(SqlFailure&)> on_failure;   // May amend the failure, or throw something else in its place.
};

// Statements that share one round trip, over the extended protocol. After one fails, PostgreSQL skips the rest.
class Pipeline {
 public:
  explicit Pipeline(Connection& connection);
  Pipeline(const Pipeline&) = delete;
  ~Pipeline();

  void queue(const std::string& sql, const Parameters& parameters = {}, Step step = {},
             const std::vector<TypeId>& types = {});
  // For a text of our own that every call sends. A direct connection parses it just once.
  void queue_recurring(const std::string& sql, const Parameters& parameters = {}, Step step = {});
  // Only on a direct connection may a statement have a name. An empty one lasts until the next statement.
  void queue_parse(const char* name, const std::string& sql, Step step, const std::vector<TypeId>& types = {});
  void queue_describe(const char* name, Step step);
  void queue_prepared(const char* name, const Parameters& parameters = {}, Step step = {});
  // Calls this once all that is queued so far has succeeded.
  void then(std::function<void()> action);
  // Has the answers so far sent at once, without waiting for slow statements after them.
  void queue_flush();
  // What is queued from now on is taken to succeed. Its answers are skipped when the connection is next used.
  void await_no_further();

  // Sends them, and hands each answer to its step. Throws SqlFailure, or whatever a step throws.
  void run(const std::function<void()>& while_waiting = {});
  // For a step to call. The connection is given up, and run() returns.
  void abandon();

  static std::function<void(Result)> store_in(std::vector<Row>& rows);

 private:
  void queued(int succeeded, Step step);
  void read_answer_to(const Step& step);
  [[noreturn]] void fail(const pg_result* result, const Step& step);

  Connection& connection_;
  std::vector<Step> steps_;
  std::vector<const Backend::Recurring*> being_prepared_;
  bool is_abandoned_ = false;
  std::size_t awaited_ = SIZE_MAX;
  bool leaves_answers_ = false;
};

// The error that a result holds.
SqlFailure failure_in(const pg_result& result);

}  // namespace database
