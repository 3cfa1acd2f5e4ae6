#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/database/connection/canceller.h"
#include "server/database/connection/row.h"

struct pg_conn;
struct pg_result;

namespace database {

using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;
using Parameters = std::vector<std::optional<std::string>>;

// The text form of an array, to bind as a parameter.
std::string array_of(const std::vector<std::string>& items);

// Each parameter as libpq takes it: NULL is a null pointer.
std::vector<const char*> pointers_to(const Parameters& parameters);

class PqxxConnection;

// One libpqxx connection. One thread uses it at a time; any thread may interrupt it.
class Connection {
 public:
  enum class Interruption { none, cancelled, timed_out };

  // Takes over an open libpq connection.
  explicit Connection(pg_conn* handle);
  ~Connection();

  // One statement of our own, over the extended protocol. Throws SqlFailure.
  std::vector<Row> query(const std::string& sql, const Parameters& parameters = {});
  // Several, for loading a script.
  void run_script(const std::string& sql);

  // For what libpqxx lacks: pipelines, Describe, rows one at a time, and where an error is.
  pg_conn* handle() const { return handle_; }

  // For Pipeline. The first two return whether they succeeded. A result is null once the connection is interrupted.
  bool begin_pipeline();
  bool send_pipeline();
  Result next_result();
  void end_pipeline();

  // Whether the backend may still be working on a pipeline that was interrupted. Some functions ignore a cancel.
  bool has_unfinished_work() const;
  // Waits until it has finished, or the connection is lost.
  void await_unfinished_work();

  // Wakes the thread that waits on this connection, even if the server is silent, and asks the backend to stop.
  // The connection is of no use afterwards, so a late cancel cannot hit another call.
  void interrupt(Interruption reason);
  Interruption interruption() const { return interruption_; }
  // The signs, after an interruption, that the server is there. The first comes even if the backend works on.
  bool cancel_was_heard() const { return canceller_.was_heard(); }
  bool has_unread_answer() const;

  // Discarding ends its use at once; retiring lets the call finish, but keeps it out of the pool.
  void discard() { is_discarded_ = true; }
  void retire() { is_retired_ = true; }
  bool is_usable() const;
  bool can_be_lent_again() const { return is_usable() && !is_retired_ && !is_in_transaction(); }
  bool is_in_transaction() const;
  // Whether it crosses a network without encryption.
  bool is_in_the_clear() const;
  // The database's, such as UTF8.
  std::string_view encoding() const;
  int server_version() const;

  // Whether the backend is this connection's alone, with no pooler between: only then may a statement get a name.
  // False until the server has been asked.
  bool is_direct() const { return is_direct_.value_or(false); }
  void find_out_if_direct();
  std::vector<std::string_view>& prepared_names() { return prepared_names_; }

  // How many statements have succeeded on it.
  std::size_t successes() const { return successes_; }
  void count_success() { ++successes_; }

 private:
  template <class Work>
  void run_in_library(const Work& work);
  bool await_result(const os::Wakeup* wakeup);

  pg_conn* handle_;
  std::unique_ptr<PqxxConnection> library_;
  Canceller canceller_;
  std::atomic<Interruption> interruption_ = Interruption::none;
  std::atomic<bool> is_in_library_ = false;  // Whose waits only the end of the socket can break.
  bool awaits_sync_ = false;
  bool is_discarded_ = false;
  bool is_retired_ = false;
  std::optional<bool> is_direct_;
  std::vector<std::string_view> prepared_names_;
  std::size_t successes_ = 0;
};

// Whether a server at this numeric address is on another host. A Unix socket has no address.
bool is_another_host(std::string_view address);

}  // namespace database
