#include "server/database/connection/pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/log.h"
#include "base/os/thread.h"
#include "server/database/connection/failure.h"
#include "server/database/connection/transaction.h"

namespace database {

using namespace std::chrono_literals;
using Interruption = Connection::Interruption;

namespace {

// Far longer than a live server takes to answer an empty query or a cancel.
constexpr Clock::duration time_to_answer = 1s;

bool is_dead_link(const Connection& connection) {
  return connection.is_in_doubt() && connection.interruption() == Interruption::timed_out;
}

// Tells a slow statement from a dead link, once the call has been interrupted.
bool server_is_there(const Connection& connection, const Pool::Request& request, bool has_made_progress) {
  // A pooler takes a request to cancel even while it has no backend for the statement.
  const bool may_be_queued = !connection.backend().is_direct && connection.has_unfinished_work() && !has_made_progress;
  const Clock::time_point end = std::min(Clock::now() + time_to_answer, request.deadline);
  while (!connection.has_unread_answer() && (may_be_queued || !connection.cancel_was_heard())) {
    if (Clock::now() >= end || request.stop.stop_requested()) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

}  // namespace

class Pool::State : public std::enable_shared_from_this<State> {
 public:
  State(Target target, std::size_t size, Clock::duration idle_limit)
      : target_(std::move(target)), size_(size), idle_limit_(idle_limit) {}

  struct Idle {
    std::unique_ptr<Connection> connection;
    Clock::time_point since;
  };

  // A connection for as long as this lives.
  class Lease {
   public:
    Lease(State& pool, const Request& request) : pool_(pool), request_(request), taken_(pool.take(request)) {}
    Lease(const Lease&) = delete;
    ~Lease() { pool_.give_back(std::move(taken_.connection), request_.share); }
    Connection& operator*() const { return *taken_.connection; }
    Clock::time_point idle_since() const { return taken_.since; }

   private:
    State& pool_;
    const Request& request_;
    Idle taken_;
  };

  Usage usage() {
    const std::lock_guard lock(mutex_);
    return {size_, idle_.size() + in_use(), in_use(), waiting_.size(), closing_};
  }

  void close_idle() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

  void close_when_idle(const std::stop_token& stop) {
    std::condition_variable_any sleeper;
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      while (!idle_.empty() && next_closing() <= Clock::now()) idle_.erase(idle_.begin());
      Clock::time_point next = Clock::now() + std::max<Clock::duration>(spare_limit(), 100ms);
      if (!idle_.empty()) next = std::min(next, next_closing());
      sleeper.wait_until(lock, stop, Clock::wake_time(next), [] { return false; });
    }
  }

  // How long a live server may take to show that it is there. Connecting took at least a round trip.
  Clock::duration patience() const { return std::max(time_to_answer, time_to_connect_.load()); }

 private:
  // A place in the queue. It is taken and left under the lock.
  struct Waiter {
    explicit Waiter(std::deque<Waiter*>& waiting) : queue(waiting) { queue.push_back(this); }
    Waiter(const Waiter&) = delete;
    ~Waiter() { std::erase(queue, this); }

    std::deque<Waiter*>& queue;
    std::condition_variable_any changed;
    bool has_news = false;
  };

  Clock::duration spare_limit() const { return std::min<Clock::duration>(idle_limit_, 1min); }

  // Of the connection that has been idle the longest.
  Clock::time_point next_closing() const {
    return idle_.front().since + (idle_.size() + lent_ == 1 ? idle_limit_ : spare_limit());
  }

  Idle take(const Request& request) {
    const Clock::time_point began = Clock::now();
    std::unique_lock lock(mutex_);
    Waiter waiter(waiting_);
    const std::optional<base::Error> refusal = wait_for_turn(request, waiter, began, lock);
    if (request.waited != nullptr) *request.waited += Clock::now() - began;
    if (refusal) {
      announce();
      throw base::Error(*refusal);
    }

    Idle taken = std::move(idle_.back());
    idle_.pop_back();
    taken.connection->backend().works_alone = ++lent_ == 1;
    return taken;
  }

  std::optional<base::Error> wait_for_turn(const Request& request, Waiter& waiter, Clock::time_point began,
                                           std::unique_lock<std::mutex>& lock) {
    const std::size_t failures_before = failures_;
    Clock::duration connecting{};  // Spent with no connection open and one on its way, as while the database wakes.
    for (Clock::time_point now = Clock::now();;) {
      if (request.stop.stop_requested()) return cancelled();
      const auto place = static_cast<std::size_t>(std::ranges::find(waiting_, &waiter) - waiting_.begin());
      if (place < idle_.size()) return std::nullopt;

      // While some connections work, or the role is only at its limit, waiting can still succeed.
      const bool is_crowded = in_use() > 0 || !idle_.empty() || at_connection_limit_;
      if (!is_crowded) {
        if (opening_ == 0 && failed_attempt_began_ >= began) return unreachable_;
        if (failures_ != failures_before && now >= request.wait_until) return unreachable_;
        if (target_.connect_timeout && connecting >= *target_.connect_timeout) return unavailable();
      }
      if (now - connecting >= request.wait_until || now >= request.deadline) return is_crowded ? busy() : unavailable();

      const bool may_try = is_crowded ? now >= failed_attempt_began_ + retry_pause : failed_attempt_began_ < began;
      if (may_try && place >= idle_.size() + opening_ && idle_.size() + in_use() + opening_ < size_) {
        // On a thread of its own, so that a silent server or a slow password command cannot outlast the wait.
        if (!os::try_detached(&State::open, shared_from_this(), now)) return busy();
        ++opening_;
      }
      const bool is_connecting = !is_crowded && opening_ > 0;
      Clock::time_point next = std::min(now + retry_pause, request.deadline);
      if (!is_connecting) next = std::min(next, request.wait_until + connecting);
      waiter.changed.wait_until(lock, request.stop, Clock::wake_time(next),
                                [&] { return std::exchange(waiter.has_news, false); });
      const Clock::time_point before = std::exchange(now, Clock::now());
      if (is_connecting) connecting += now - before;
    }
  }

  void open(Clock::time_point began) {
    std::unique_ptr<Connection> connection;
    std::string cause;
    base::Error for_callers = unavailable();
    try {
      connection = connect(target_);
    } catch (const SetupFailure& failure) {
      cause = failure.what();
      for_callers = {base::Code::database_unavailable, cause, "Tell the administrator. Trying again will not help."};
    } catch (const std::exception& error) {
      cause = error.what();
    }
    const std::lock_guard lock(mutex_);
    --opening_;
    at_connection_limit_ = tells_of_crowding(cause);
    if (connection) {
      idle_.push_back({std::move(connection), Clock::now()});
      time_to_connect_ = Clock::now() - began;
    } else {
      ++failures_;
      unreachable_ = std::move(for_callers);
      failed_attempt_began_ = std::max(failed_attempt_began_, began);
      if (began > last_logged_ + 1s) {
        base::log_error("cannot connect to the database: {}", cause);
        last_logged_ = began;
      }
    }
    announce();
  }

  void give_back(std::unique_ptr<Connection> connection, const std::shared_ptr<void>& share) {
    const std::lock_guard lock(mutex_);
    --lent_;
    if (connection->can_be_lent_again()) {
      idle_.push_back({std::move(connection), Clock::now()});
      return announce(idle_.size());  // For those further back, nothing has changed.
    }
    if (connection->has_unfinished_work() && !is_dead_link(*connection) &&
        os::try_detached(&State::close_when_finished, shared_from_this(), std::move(connection), share)) {
      ++closing_;
    }
    announce();
  }

  void close_when_finished(std::unique_ptr<Connection> connection, const std::shared_ptr<void>& /*share*/) {
    connection->await_unfinished_work();
    connection.reset();
    const std::lock_guard lock(mutex_);
    --closing_;
    announce();
  }

  std::size_t in_use() const { return lent_ + closing_; }

  void announce(std::size_t to_the_first = SIZE_MAX) {
    for (std::size_t i = 0; i < std::min(to_the_first, waiting_.size()); ++i) {
      waiting_[i]->has_news = true;
      waiting_[i]->changed.notify_one();
    }
  }

  static constexpr Clock::duration retry_pause = 250ms;

  const Target target_;
  const std::size_t size_;
  const Clock::duration idle_limit_;

  std::mutex mutex_;
  std::deque<Waiter*> waiting_;
  std::vector<Idle> idle_;  // Lent from the back, so that spare ones age and close.
  std::size_t lent_ = 0;
  std::size_t opening_ = 0;
  std::size_t closing_ = 0;
  std::size_t failures_ = 0;
  base::Error unreachable_ = unavailable();  // What callers are told of the last failure.
  Clock::time_point failed_attempt_began_;
  Clock::time_point last_logged_;
  std::atomic<Clock::duration> time_to_connect_{};
  bool at_connection_limit_ = false;
};

Pool::Pool(Target target, std::size_t size, Clock::duration idle_limit)
    : state_(std::make_shared<State>(std::move(target), size, idle_limit)),
      idle_closer_([this](const std::stop_token& stop) { state_->close_when_idle(stop); }) {}

Pool::~Pool() { state_->close_idle(); }

Pool::Usage Pool::usage() const { return state_->usage(); }

void Pool::use(const Request& request, const std::function<void(Connection&)>& work) {
  Request next = request;
  Clock::time_point work_ends_at;
  Clock::time_point last_try = Clock::time_point::max();
  for (Clock::duration pause = 25ms;; pause = std::min<Clock::duration>(2 * pause, 400ms)) {
    try {
      return use_until_locked(next, [&](Connection& connection) {
        work_ends_at = connection.deadline();
        work(connection);
      });
    } catch (const Locked&) {
      const Clock::time_point resumes_at = Clock::now() + pause;
      last_try = std::min({last_try, Clock::now() + request.patience_with_locks, work_ends_at - 4 * lock_timeout});
      if (resumes_at > last_try) throw;
      std::this_thread::sleep_for(pause);
      next.wait_until = std::max(last_try, resumes_at + lock_timeout);
      if (next.time_limit) next.time_limit = work_ends_at - resumes_at;
    }
  }
}

void Pool::use_until_locked(const Request& request, const std::function<void(Connection&)>& work) {
  while (true) {
    const State::Lease lease(*state_, request);
    Connection& connection = *lease;
    const std::stop_callback on_stop(request.stop, [&] { connection.interrupt(Interruption::cancelled); });
    const std::size_t successes = connection.successes();
    const Clock::time_point now = Clock::now();
    connection.set_deadline(request.time_limit ? std::min(now + *request.time_limit, request.deadline)
                                               : request.deadline);
    // A firewall may have dropped the link meanwhile. A call that sent nothing has not shown otherwise.
    if (connection.is_in_doubt() || (successes > 0 && now > lease.idle_since() + 1s))
      connection.doubt(now + state_->patience());
    try {
      return work(connection);
    } catch (const SqlFailure& failure) {
      if (connection.interruption() == Interruption::cancelled) throw cancelled();
      if (connection.interruption() == Interruption::timed_out) {
        const bool is_silent =
            is_dead_link(connection) || !server_is_there(connection, request, connection.successes() > successes);
        // If the server has gone silent, so have the others.
        if (is_silent) state_->close_idle();
        if (request.stop.stop_requested()) throw cancelled();
        if (!is_silent) throw timed_out();
        if (is_dead_link(connection)) continue;
        base::log_error("the database does not answer on an open connection");
        throw unavailable();
      }
      if (failure.sqlstate == lock_not_available) throw Locked();
      if (!failure.lost_connection()) throw explain(failure);
      connection.discard();
      if (tells_of_crowding(failure.what())) throw explain(failure);
      state_->close_idle();
      if (connection.successes() != successes || successes == 0) throw explain(failure);
    }
  }
}

}  // namespace database
