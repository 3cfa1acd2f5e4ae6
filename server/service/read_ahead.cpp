#include "server/service/read_ahead.h"

#include "base/log.h"

namespace service {

void ReadAhead::start() {
  std::call_once(once_, [this] {
    started_at_ = std::chrono::steady_clock::now();
    thread_ = os::Thread([this](const std::stop_token& stop) {
      try {
        read(stop);
      } catch (const std::exception& error) {
        base::log_debug("the views' facts were not read ahead: {}", error.what());
      }
      finish_.set_value();
    });
  });
}

void ReadAhead::await(std::chrono::milliseconds patience) {
  start();
  finished_.wait_until(started_at_ + patience);
}

// In batches, between which calls can have the connection.
void ReadAhead::read(const std::stop_token& stop) {
  constexpr std::size_t most_views = 1000;
  constexpr std::size_t batch_size = 250;
  const std::size_t count = std::min(catalog_.views.size(), most_views);
  const std::chrono::milliseconds limit = catalog_.limits.query_timeout;
  for (std::size_t first = 0; first < count; first += batch_size) {
    std::vector<const policy::View*> batch;
    for (std::size_t i = first; i < std::min(first + batch_size, count); ++i) {
      if (facts_.lacks(catalog_.views[i])) batch.push_back(&catalog_.views[i]);
    }
    if (batch.empty()) continue;
    pool_.use({database::Clock::now() + limit, limit, stop}, [&](database::Connection& connection) {
      database::Transaction transaction(connection, {limit});
      facts_.facts_for(transaction, batch);
    });
  }
}

}  // namespace service
