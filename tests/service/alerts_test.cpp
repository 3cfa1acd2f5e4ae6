#include "server/service/alerts.h"

#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <sstream>

#include "tests/support/catch.h"

namespace alerts_test {

using namespace std::chrono_literals;
using base::Code;

namespace {

class WatchedAlerts {
 public:
  WatchedAlerts() {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(log_)));
    spdlog::default_logger()->set_pattern("%l: %v");
  }
  ~WatchedAlerts() { spdlog::set_default_logger(usual_); }

  // What is logged for so many like calls, made `time` after the start.
  std::string after(int calls, std::optional<Code> error, std::chrono::seconds time,
                    std::chrono::milliseconds wait = 0ms) {
    log_.str("");
    for (int i = 0; i < calls; ++i) alerts_.observe(error, wait, start_ + time);
    return log_.str();
  }

 private:
  std::shared_ptr<spdlog::logger> usual_ = spdlog::default_logger();
  std::ostringstream log_;
  service::Alerts alerts_;
  service::Alerts::Clock::time_point start_ = service::Alerts::Clock::now();
};

}  // namespace

TEST_CASE("a long pool wait is warned of once a minute") {
  WatchedAlerts alerts;
  const std::string warning = "warning: long pool wait: a call waited 500 ms for a database connection\n";
  CHECK(alerts.after(1, {}, 0s, 499ms).empty());
  CHECK(alerts.after(3, {}, 0s, 500ms) == warning);
  CHECK(alerts.after(1, {}, 59s, 500ms).empty());
  CHECK(alerts.after(1, {}, 60s, 500ms) == warning);
}

TEST_CASE("the error rate is high when ten calls fail, and a quarter of that minute's") {
  WatchedAlerts alerts;
  CHECK(alerts.after(9, Code::timeout, 0s).empty());
  CHECK(alerts.after(50, Code::cancelled, 0s).empty());

  CHECK(alerts.after(36, {}, 60s).empty());
  CHECK(alerts.after(11, Code::timeout, 61s).empty());
  CHECK(alerts.after(5, Code::busy, 62s) ==
        "warning: high error rate: 12 of 48 calls failed within a minute (11 TIMEOUT, 1 BUSY)\n");
  CHECK(alerts.after(10, Code::busy, 121s).empty());
  CHECK(!alerts.after(1, Code::busy, 122s).empty());
}

}  // namespace alerts_test
