#include "server/audit/file.h"

#include <stdexcept>
#include <thread>

#include "base/os/append_file.h"

namespace audit {

void File::write(const std::string& event_json) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + longest_wait_;
  const std::lock_guard lock(mutex_);
  os::AppendFile file(path_);  // Opened for each event, so that rotation needs no signal.

  // Without the lock, another process's write under way would look like a torn line. A process that was stopped with
  // the lock must not hang the others.
  while (!file.try_lock()) {
    if (Clock::now() >= deadline) throw std::runtime_error(path_ + ": another process keeps it locked");
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  if (!file.is_regular()) throw std::runtime_error(path_ + ": not a regular file, so events would not be kept");

  const bool ends_in_mid_line = file.last_byte().value_or('\n') != '\n';
  const std::string line = (ends_in_mid_line ? "\n" : "") + event_json + '\n';
  if (file.append(line) < line.size()) throw std::runtime_error(path_ + ": no room for the whole event");
}

}  // namespace audit
