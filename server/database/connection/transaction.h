#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "server/database/connection/pipeline.h"

namespace database {

// Far below deadlock_timeout, so that in a deadlock with a migration it is we who give way. The pool then tries again.
constexpr std::chrono::milliseconds lock_timeout{50};

// Until the transaction ends.
void set_locally(Pipeline& pipeline, const std::string& setting, const std::string& value, Step step = {});
// Likewise. A bitmap scan can still use an index, and gives rows as they are stored.
void turn_off_ordered_scans(Pipeline& pipeline);

// The one place that opens a transaction, with the settings that the validator and the encoding of values rely on
// pinned. Unless it is an action's, it is read-only and always rolled back, so nothing that it does outlives it.
class Transaction {
 public:
  struct Guards {
    std::chrono::milliseconds timeout;
    std::string search_path = "pg_catalog, pg_temp";
    std::string timezone = "UTC";
    std::string tenant_setting;  // Empty without a tenant.
    std::string tenant;
    std::string mask_key;  // Empty unless a statement hashes a column.
    std::size_t row_cap = 0;
    bool reads_no_index_in_order = false;  // Nor does any function that it calls.
    bool is_an_actions = false;
    // For a connection on which nothing is ever committed. If it is direct, all but the tenant is then set just once.
    bool may_pin_session = false;
  };

  // The name under which one statement may be prepared. It is forgotten at the end, or else at the next start.
  static constexpr const char* plan_name = "mcp_plan";

  // Nothing is sent before the first statement.
  Transaction(Connection& connection, Guards guards) : connection_(connection), guards_(std::move(guards)) {}
  Transaction(const Transaction&) = delete;
  ~Transaction() { roll_back(); }

  Connection& connection() const { return connection_; }
  bool only_reads() const { return !guards_.is_an_actions; }

  // To save round trips, these queue the transaction's start, and a read's end, around other statements.
  // Once it has ended, the next statement begins it anew. `has_plan` says that the pipeline prepares plan_name.
  void begin_in(Pipeline& pipeline);
  void end_in(Pipeline& pipeline, bool has_plan = false);
  void roll_back();

  // For queries of our own, in which the caller's search path could lead a name to a user's overload.
  void on_pinned_path(Pipeline& pipeline, const std::function<void()>& queue_queries) const;

  // SQL that gives the row cap on a backend that has the transaction's settings, and else fails. A proxy may send
  // statements of one transaction to several. The second throws UNSAFE_SETUP for that failure.
  std::string proven_row_cap() const;
  static void refuse_if_settings_were_lost(const SqlFailure& failure);

  // One of our own queries.
  std::vector<Row> query(const std::string& sql, const Parameters& parameters = {});

 private:
  void pin_session(Pipeline& pipeline, const Parameters& pins) const;
  void forget_plan_in(Pipeline& pipeline) const;
  void discard_plans_in(Pipeline& pipeline) const;
  void ask_about_backend(Pipeline& pipeline) const;

  Connection& connection_;
  Guards guards_;
  bool has_begun_ = false;
};

}  // namespace database
