#pragma once

#include <string>

#include "tests/support/database.h"

namespace test {

// Makes the view agent.gate, whose one row no query gets until the test opens it. Slow queries then need no clock.
class Gate {
 public:
  static constexpr const char* query = "SELECT n FROM gate";
  // Waits for the advisory lock 1, however long that takes.
  static inline const std::string wait =
      "pg_advisory_xact_lock_shared(length(set_config($$lock_timeout$$, $$0$$, true)))";

  explicit Gate(Database& db) : db_(db) {
    db.run("CREATE VIEW agent.gate AS SELECT 1 AS n FROM " + wait +
           "; GRANT SELECT ON agent.gate TO PUBLIC; SELECT pg_advisory_lock(1)");
  }

  void open() { db_.run("SELECT pg_advisory_unlock(1)"); }

  // Whether, soon, exactly so many backends wait here.
  bool comes_to_hold(int backends) {
    return db_.comes_to(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'",
        std::to_string(backends));
  }

 private:
  Database& db_;
};

// A catalog without a tenant, of the gate and the demo's records, with `settings` as further top-level keys.
inline std::string gate_catalog(const std::string& settings = "limits: {query_timeout_ms: 60000}") {
  return "version: 1\nviews: [{name: agent.gate}, {name: agent.vw_tramites_estado}]\n" + settings;
}

}  // namespace test
