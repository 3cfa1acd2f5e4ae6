#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "server/database/connection/canceller.h"
#include "server/database/connection/row.h"

struct pg_conn;

namespace database {

using base::Clock;
using Parameters = std::vector<std::optional<std::string>>;

// The text form of an array, to bind as a parameter.
std::string array_of(const std::vector<std::string>& items);

// Each parameter as libpq takes it: NULL is a null pointer.
std::vector<const char*> pointers_to(const Parameters& parameters);

class PqxxConnection;

// What is known of a connection's backend, and what we have left there. Transaction keeps it up to date.
struct Backend {
  struct Recurring {
    std::string name;
    bool is_prepared = false;
  };

  // Of one set of relations; see inspect/watch.h.
  struct Watched {
    Clock::time_point last_used;
    std::string stamps;
    std::string mark;  // Under which those were last confirmed; empty if there is none.
  };

  bool was_asked = false;
  // With no pooler between, it is this connection's alone. Only then may anything outlast a transaction.
  bool is_direct = false;
  bool has_plpgsql = true;
  Parameters pins;                             // The settings that hold for its whole session.
  std::map<std::string, Recurring> recurring;  // By their text.
  std::map<std::string, Watched> watched;      // By their ids.
  std::optional<std::string> tenant;           // For whom all its cached plans were made.
  bool has_only_unordered_plans = false;
  bool has_prepared_plan = false;
  bool works_alone = true;  // No other connection of its pool was in use when it was lent.
  bool has_served = false;  // A statement has run with its settings and its gate.
};

// One libpqxx connection. One thread uses it at a time; any thread may interrupt it.
class Connection {
 public:
  enum class Interruption { none, cancelled, timed_out };

  // Takes over an open libpq connection.
  explicit Connection(pg_conn* handle);
  ~Connection();

  // Each wait from now on ends at this moment, by interrupting the connection.
  void set_deadline(Clock::time_point deadline) { deadline_ = deadline; }
  Clock::time_point deadline() const { return deadline_; }
  // For a connection that may have died unnoticed: waits end at `answer_due` until a statement has succeeded.
  void doubt(Clock::time_point answer_due) { answer_due_ = answer_due; }
  bool is_in_doubt() const { return answer_due_.has_value(); }

  // One statement of our own, over the extended protocol. These three throw SqlFailure.
  std::vector<Row> query(const std::string& sql, const Parameters& parameters = {});
  // Several, for loading a script. It takes no notice of the deadline.
  void run_script(const std::string& sql);
  void ping();
  // Does not wait for the answer, which is skipped when the connection is next used.
  void send_rollback();

  // For what libpqxx lacks: pipelines, deadlines, Describe, rows one at a time, and where an error is.
  pg_conn* handle() const { return handle_; }

  // For Pipeline. The first two return whether they succeeded. A result is null once the connection is interrupted.
  bool begin_pipeline();
  bool send_pipeline();
  void skip_earlier_pipelines() { skip_pipelines_until(1); }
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
  bool is_in_transaction() const;  // False once a rollback has been sent.
  // Whether it crosses a network without encryption.
  bool is_in_the_clear() const;
  // The database's, such as UTF8.
  std::string_view encoding() const;
  int server_version() const;
  bool says_it_is_primary() const;

  Backend& backend() { return backend_; }
  const Backend& backend() const { return backend_; }

  // How many statements have succeeded on it.
  std::size_t successes() const { return successes_; }
  void count_success();

 private:
  template <class Work>
  void run_in_library(const Work& work);
  void skip_pipelines_until(int unanswered);
  bool await_result(const os::Wakeup* wakeup, Clock::time_point deadline);
  Result take_result();

  pg_conn* handle_;
  std::unique_ptr<PqxxConnection> library_;
  Canceller canceller_;
  std::atomic<Interruption> interruption_ = Interruption::none;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::optional<Clock::time_point> answer_due_;
  int unanswered_pipelines_ = 0;
  bool is_discarded_ = false;
  bool is_retired_ = false;
  Backend backend_;
  std::size_t successes_ = 0;
};

// Whether a server at this numeric address is on another host. A Unix socket has no address.
bool is_another_host(std::string_view address);

}  // namespace database
