#include "server/database/execute/standby_lag.h"

#include <fmt/core.h>

namespace database {
namespace {

// An idle primary leaves the last commit old too. So the standby must also be cut off, or hold changes that it has not
// applied a moment later. What ends at a page's edge may be half a record. Aurora's readers refuse these functions.
constexpr const char* select_lag = R"(
SELECT CASE
  WHEN NOT pg_is_in_recovery() OR to_regproc('aurora_version') IS NOT NULL THEN NULL
  WHEN coalesce(pg_last_xact_replay_timestamp(), pg_postmaster_start_time()) > now() - $1::int * interval '1 ms' THEN NULL
  WHEN NOT EXISTS (SELECT FROM pg_stat_wal_receiver) THEN 'is cut off from its primary'
  ELSE (SELECT CASE WHEN received - pg_last_wal_replay_lsn() <= CASE (received - '0/0') % 8192 WHEN 0 THEN 8192 ELSE 0 END THEN NULL
                    WHEN pg_sleep(0.05) IS NULL THEN NULL
                    WHEN pg_last_wal_replay_lsn() < received THEN 'has not applied the changes that it received' END
        FROM pg_last_wal_receive_lsn() received) END AS problem)";

}  // namespace

void queue_lag_check(Pipeline& pipeline, const Transaction& transaction, std::chrono::milliseconds max_lag,
                     std::optional<base::Warning>& warning) {
  const Connection& connection = transaction.connection();
  // A pooler repeats what some earlier backend said.
  const bool is_pooled = connection.backend().was_asked && !connection.backend().is_direct;
  if (connection.says_it_is_primary() && !is_pooled) return;
  const auto note = [&warning, max_lag](Result result) {
    const Row row = Row::all_of(std::move(result)).at(0);
    if (row.is_null("problem")) return;
    warning = {base::WarningCode::stale_data,
               fmt::format("This database is a standby that {}, and its data is over {:g} s old. Say "
                           "that the answer may be out of date.",
                           row.text("problem"), std::chrono::duration<double>(max_lag).count())};
  };
  transaction.on_pinned_path(
      pipeline, [&] { pipeline.queue_recurring(select_lag, {std::to_string(max_lag.count())}, {.on_result = note}); });
}

}  // namespace database
