#include "base/os/file_watch.h"

#include "base/clock.h"

namespace os {
namespace {

// The first half of a catalog can be a valid one that lacks, say, its tenant.
constexpr std::chrono::milliseconds quiet_time{300};
constexpr std::chrono::milliseconds quiet_time_while_open{10'000};

}  // namespace

FileWatch::FileWatch(std::filesystem::path path) : path_(std::move(path)) {
  follow_writer();
  mark();
}

bool FileWatch::poll() {
  const auto now = base::Clock::now();
  if (const Stamp current = stamp(); current != latest_) {
    latest_ = current;
    latest_since_ = now;
  }
  follow_writer();
  return latest_ != marked_ && now - latest_since_ >= (has_writer_ ? quiet_time_while_open : quiet_time);
}

void FileWatch::mark() { marked_ = latest_ = stamp(); }

}  // namespace os
