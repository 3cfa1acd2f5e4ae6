#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "server/service/service.h"

namespace api {

// Counts calls for Prometheus. Every label is one of our own words or the name of a tool or a database. Thread-safe.
class Metrics {
 public:
  void observe(const service::Finished& call);
  void count_stranger(bool gets_event);
  std::string as_text(const std::deque<service::Database>& databases) const;

 private:
  struct Histogram {
    static constexpr std::array bounds{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                       0.25,  0.5,    1.0,   2.5,  5.0,   10.0, 30.0};

    void add(std::chrono::duration<double> time);
    std::string as_text(std::string_view name, const std::string& label = {}) const;

    std::array<std::size_t, bounds.size()> within{};
    std::size_t count = 0;
    double sum = 0;
  };

  // These are by their labels.
  using Counters = std::map<std::string, std::size_t>;

  mutable std::mutex mutex_;
  Counters calls_;
  Counters warnings_;
  std::size_t truncations_ = 0;
  std::size_t strangers_with_event_ = 0;
  std::size_t strangers_counted_ = 0;
  std::map<std::string, Histogram> durations_;
  Histogram pool_waits_;
};

}  // namespace api
