#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>

#include <array>
#include "base/os/descriptor.h"

namespace os {

// Notices that a path leads to other contents: the file was written or replaced, or a link on the way to it was.
// It polls, since no event tells of all of these, or of any on a network's file system. One thread at a time.
class FileWatch {
 public:
  static constexpr std::chrono::milliseconds poll_interval{100};

  // Make it before the file is first read.
  explicit FileWatch(std::filesystem::path path);

  // Whether the file has changed since `mark`, and its writer seems to have finished.
  bool poll();

  // Call these before and after reading the file.
  void mark();
  bool changed_since_mark() const { return stamp() != marked_; }

 private:
  using Stamp = std::array<std::int64_t, 5>;  // Which file it is, its size, and when it last changed.

  Stamp stamp() const;
  void follow_writer();

  std::filesystem::path path_;
  Stamp marked_{};
  Stamp latest_{};
  std::chrono::steady_clock::time_point latest_since_;
  bool has_writer_ = false;
  // For Linux's inotify.
  Descriptor writes_;
  int watched_file_ = -1;
};

}  // namespace os
