#include "server/cli/process/log.h"

#include <spdlog/sinks/sink.h>
#include <spdlog/spdlog.h>

#include <condition_variable>
#include <thread>

#include "base/os/signals.h"
#include "base/os/stream.h"
#include "base/os/thread.h"
#include "server/audit/sink.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

constexpr std::size_t max_unwritten_bytes = 1 << 20;

class DroppingSink final : public spdlog::sinks::sink {
 public:
  void log(const spdlog::details::log_msg& message) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    // A message can quote a caller, who must not be able to start a line that looks like an audit event.
    const std::string line =
        message.logger_name == audit::logger_name
            ? std::string(text)
            : fmt::format("mcp-readonly-sql: {}: {}", spdlog::level::to_string_view(message.level), printable(text));
    std::unique_lock lock(mutex_);
    if (queued_.size() > max_unwritten_bytes) {
      ++dropped_;
      return;
    }
    queued_.append(line).push_back('\n');
    if (!has_writer_) has_writer_ = os::try_detached(&DroppingSink::write_queued, this);
    lock.unlock();
    filled_.notify_one();
  }

  void flush() override {
    std::unique_lock lock(mutex_);
    emptied_.wait_for(lock, std::chrono::milliseconds(200), [this] { return queued_.empty() && !is_writing_; });
  }

  void set_pattern(const std::string&) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter>) override {}

 private:
  [[noreturn]] void write_queued() {
    os::keep_signals_from_this_thread();
    std::string lines;
    std::unique_lock lock(mutex_);
    while (true) {
      filled_.wait(lock, [this] { return !queued_.empty(); });
      lines.clear();
      lines.swap(queued_);
      if (dropped_ > 0) {
        lines += fmt::format("mcp-readonly-sql: warning: dropped {} lines while stderr was not read\n",
                             std::exchange(dropped_, 0));
      }
      is_writing_ = true;
      lock.unlock();
      os::write_to_standard_error(lines);
      lock.lock();
      is_writing_ = false;
      emptied_.notify_all();
      // Under load, one write then takes several lines, and no call has to wake this thread.
      emptied_.wait_for(lock, std::chrono::milliseconds(2));
    }
  }

  std::mutex mutex_;
  std::condition_variable filled_;
  std::condition_variable emptied_;
  std::string queued_;
  std::size_t dropped_ = 0;
  bool has_writer_ = false;
  bool is_writing_ = false;
};

}  // namespace

void log_to_stderr() {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("log", std::make_shared<DroppingSink>()));
}

void flush_log() { spdlog::default_logger()->flush(); }

}  // namespace cli
