#include "base/os/file_watch.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/clock.h"

namespace os {
namespace {

// The first half of a catalog can be a valid one that lacks, say, its tenant.
constexpr std::chrono::milliseconds quiet_time{300};
constexpr std::chrono::milliseconds quiet_time_while_open{10'000};

}  // namespace

FileWatch::FileWatch(std::filesystem::path path)
    : path_(std::move(path)), writes_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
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

FileWatch::Stamp FileWatch::stamp() const {
  struct stat status = {};
  if (stat(path_.c_str(), &status) != 0) return {};
  return {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino), status.st_size,
          status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// Where inotify is not to be had, these calls fail and the quiet time alone decides.
void FileWatch::follow_writer() {
  const int file = inotify_add_watch(writes_.get(), path_.c_str(), IN_MODIFY | IN_CLOSE_WRITE);
  if (file != watched_file_) {
    inotify_rm_watch(writes_.get(), std::exchange(watched_file_, file));
    has_writer_ = false;
  }
  inotify_event event = {};  // Those of a file carry no name, so each is of this size.
  while (read(writes_.get(), &event, sizeof event) > 0) {
    if (event.wd == watched_file_) has_writer_ = (event.mask & IN_MODIFY) != 0;
  }
}

}  // namespace os
