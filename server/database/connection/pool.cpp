#include "server/database/connection/pool.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "server/database/connection/failure.h"

namespace database {

using namespace std::chrono_literals;
using Interruption = Connection::Interruption;

class Pool::State : public std::enable_shared_from_this<State> {
 public:
  State(Target target, std::size_t size, Clock::duration idle_limit)
      : target_(std::move(target)), size_(size), idle_limit_(idle_limit) {}

  // A connection for as long as this lives.
  class Lease {
   public:
    Lease(State& pool, const Request& request) : pool_(pool), request_(request), connection_(pool.take(request)) {}
    Lease(const Lease&) = delete;
    ~Lease() { pool_.give_back(std::move(connection_), request_.share); }
    Connection& operator*() const { return *connection_; }

   private:
    State& pool_;
    const Request& request_;
    std::unique_ptr<Connection> connection_;
  };

  Usage usage() {
    const std::lock_guard lock(mutex_);
    return {size_, idle_.size() + in_use(), in_use(), waiting_.size(), closing_};
  }

  void close_idle() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

  // Interrupts what has run too long, and closes what has rested too long.
  void keep(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      const Clock::time_point now = Clock::now();
      std::erase_if(idle_, [&](const Idle& idle) { return idle.since + idle_limit_ <= now; });
      Clock::time_point next = (idle_.empty() ? now : idle_.front().since) + idle_limit_;
      for (const Lent& lent : lent_) {
        if (lent.deadline <= now) lent.connection->interrupt(Interruption::timed_out);
        if (lent.deadline > now) next = std::min(next, lent.deadline);
      }
      keeper_wakes_ = next;
      keeper_.wait_until(lock, stop, Clock::wake_time(next), [&] { return keeper_wakes_ < next; });
    }
  }

 private:
  struct Idle {
    std::unique_ptr<Connection> connection;
    Clock::time_point since;
  };

  struct Lent {
    Connection* connection;
    Clock::time_point deadline;
  };

  std::unique_ptr<Connection> take(const Request& request) {
    const Clock::time_point began = Clock::now();
    std::unique_lock lock(mutex_);
    waiting_.push_back(&request);
    const std::optional<base::Error> refusal = wait_for_turn(request, began, lock);
    if (request.waited != nullptr) *request.waited += Clock::now() - began;
    std::erase(waiting_, &request);
    if (!waiting_.empty()) announce();
    if (refusal) throw base::Error(*refusal);

    std::unique_ptr<Connection> connection = std::move(idle_.back().connection);
    idle_.pop_back();
    lent_.push_back({connection.get(), Clock::now() + request.time_limit});
    if (lent_.back().deadline < keeper_wakes_) {
      keeper_wakes_ = lent_.back().deadline;
      keeper_.notify_one();
    }
    return connection;
  }

  std::optional<base::Error> wait_for_turn(const Request& request, Clock::time_point began,
                                           std::unique_lock<std::mutex>& lock) {
    for (Clock::time_point now = Clock::now();; now = Clock::now()) {
      if (request.stop.stop_requested()) return cancelled();
      const auto place = static_cast<std::size_t>(std::ranges::find(waiting_, &request) - waiting_.begin());
      if (place < idle_.size()) return std::nullopt;

      // While some connections work, or the role is only at its limit, waiting can still succeed.
      const bool is_crowded = in_use() > 0 || !idle_.empty() || at_connection_limit_;
      if (!is_crowded && opening_ == 0 && failed_attempt_began_ >= began) return unavailable();
      if (now >= request.wait_until) {
        if (!is_crowded) return unavailable();
        return base::Error(base::Code::busy, "Every database connection is in use.", "Try again in a few seconds.");
      }
      const bool may_try = is_crowded ? now >= failed_attempt_began_ + retry_pause : failed_attempt_began_ < began;
      if (may_try && place >= idle_.size() + opening_ && idle_.size() + in_use() + opening_ < size_) {
        // On a thread of its own, so that a silent server or a slow password command cannot outlast the wait.
        std::thread(&State::open, shared_from_this(), now).detach();
        ++opening_;
      }
      changed_.wait_until(lock, request.stop, Clock::wake_time(std::min(request.wait_until, now + retry_pause)),
                          [this, seen = changes_] { return changes_ != seen; });
    }
  }

  void open(Clock::time_point began) {
    std::unique_ptr<Connection> connection;
    std::optional<ConnectFailure> failure;
    try {
      connection = connect(target_);
    } catch (const std::exception& error) {
      failure.emplace(error.what());
    }
    const std::lock_guard lock(mutex_);
    --opening_;
    at_connection_limit_ = failure && failure->is_connection_limit();
    if (connection) {
      idle_.push_back({std::move(connection), Clock::now()});
    } else {
      failed_attempt_began_ = std::max(failed_attempt_began_, began);
      if (began > last_logged_ + 1s) {
        spdlog::error("cannot connect to the database: {}", failure->what());
        last_logged_ = began;
      }
    }
    announce();
  }

  void give_back(std::unique_ptr<Connection> connection, const std::shared_ptr<void>& share) {
    const std::lock_guard lock(mutex_);
    std::erase_if(lent_, [&](const Lent& lent) { return lent.connection == connection.get(); });
    if (connection->can_be_lent_again()) {
      idle_.push_back({std::move(connection), Clock::now()});
    } else if (connection->has_unfinished_work()) {
      std::thread(&State::close_when_finished, shared_from_this(), std::move(connection), share).detach();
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

  std::size_t in_use() const { return lent_.size() + closing_; }

  void announce() {
    ++changes_;
    changed_.notify_all();
  }

  static constexpr Clock::duration retry_pause = 250ms;

  const Target target_;
  const std::size_t size_;
  const Clock::duration idle_limit_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t changes_ = 0;
  std::deque<const Request*> waiting_;
  std::vector<Idle> idle_;  // Lent from the back, so that spare ones age and close.
  std::vector<Lent> lent_;
  std::size_t opening_ = 0;
  std::size_t closing_ = 0;
  Clock::time_point failed_attempt_began_;
  Clock::time_point last_logged_;
  bool at_connection_limit_ = false;
  std::condition_variable_any keeper_;
  Clock::time_point keeper_wakes_;
};

Pool::Pool(Target target, std::size_t size, Clock::duration idle_limit)
    : state_(std::make_shared<State>(std::move(target), size, idle_limit)),
      keeper_([this](const std::stop_token& stop) { state_->keep(stop); }) {}

Pool::~Pool() { state_->close_idle(); }

Pool::Usage Pool::usage() const { return state_->usage(); }

void Pool::use(const Request& request, const std::function<void(Connection&)>& work) {
  while (true) {
    const State::Lease lease(*state_, request);
    Connection& connection = *lease;
    const std::stop_callback on_stop(request.stop, [&] { connection.interrupt(Interruption::cancelled); });
    const std::size_t successes = connection.successes();
    try {
      connection.find_out_if_direct();
      return work(connection);
    } catch (const SqlFailure& failure) {
      if (connection.interruption() == Interruption::cancelled) throw cancelled();
      if (connection.interruption() == Interruption::timed_out) {
        // If the server has gone silent, so have the others.
        if (connection.successes() == successes) state_->close_idle();
        throw timed_out();
      }
      if (!failure.lost_connection()) throw explain(failure);
      connection.discard();
      state_->close_idle();
      if (connection.successes() != successes || successes == 0) throw explain(failure);
    }
  }
}

}  // namespace database
