#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "server/audit/sink.h"

namespace audit {

// Appends JSON Lines to a file that other processes may append to, rename or truncate.
class File final : public Sink {
 public:
  explicit File(std::string path, std::chrono::milliseconds longest_wait = std::chrono::seconds(5))
      : path_(std::move(path)), longest_wait_(longest_wait) {}

  void write(const std::string& event_json) override;

 private:
  const std::string path_;
  const std::chrono::milliseconds longest_wait_;
  std::mutex mutex_;  // So that our own threads queue, and do not poll for the file's lock.
};

}  // namespace audit
