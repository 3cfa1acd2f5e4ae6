#include "server/service/rate_limit.h"

#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"

namespace rate_limit_test {

using namespace std::chrono_literals;

TEST_CASE("the rate limit holds over any minute, for each actor") {
  service::RateLimit limit(2);
  const auto start = service::RateLimit::Clock::now();
  const auto hint_at = [&](std::chrono::milliseconds time, const std::string& actor = "ana") {
    const auto wait = limit.admit(actor, start + time);
    return wait ? limit.refusal(*wait).hint : "admitted";
  };
  CHECK(hint_at(0s) == "admitted");
  CHECK(hint_at(40s) == "admitted");
  CHECK(hint_at(41s) == "Try again in 19 seconds.");
  CHECK(hint_at(41s, "ben") == "admitted");
  CHECK(hint_at(59'999ms) == "Try again in 1 second.");
  CHECK(hint_at(60s) == "admitted");
  CHECK(hint_at(61s) == "Try again in 39 seconds.");
  CHECK(hint_at(1h) == "admitted");
}

TEST_CASE("past calls_per_minute a call is BUSY, and audited as denied") {
  test::Database db;
  test::Client client(db, test::gate_catalog("limits: {calls_per_minute: 2}"));
  CHECK(client.call("list_views")["status"] == "ok");
  CHECK(client.outcome("SELECT 1") == "ok");
  const test::Json error = client.select("SELECT 1");
  CHECK(error["error"] == "BUSY");
  CHECK(test::mentions(error["hint"], "seconds"));
  CHECK(client.audit_events(3).at(2)["decision"] == "POLICY_DENIED");
}

TEST_CASE("stdio has no rate limit unless one is set") {
  test::Database db;
  test::Client client(db, test::gate_catalog(GENERATE("", "limits: {calls_per_minute: 0}")));
  int refused = 0;
  for (int i = 0; i < 700; ++i) refused += client.call("list_views").contains("error") ? 1 : 0;
  CHECK(refused == 0);
}

}  // namespace rate_limit_test
