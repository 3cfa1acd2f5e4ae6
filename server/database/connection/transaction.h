#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "server/database/connection/pipeline.h"

namespace database {

// The one place that opens a transaction, with the settings that the validator and the encoding of values rely on
// pinned for it alone. Unless it is an action's, it is read-only and always rolled back, so nothing outlives it.
class Transaction {
 public:
  struct Guards {
    std::chrono::milliseconds timeout;
    std::string search_path = "pg_catalog, pg_temp";
    std::string timezone = "UTC";
    std::string tenant_setting;  // Empty without a tenant.
    std::string tenant;
    bool is_an_actions = false;
  };

  // The name under which one statement may be prepared. It is forgotten at the end or, after a failure, at the
  // start of the next transaction.
  static constexpr const char* plan_name = "mcp_plan";

  // Nothing is sent before the first statement.
  Transaction(Connection& connection, Guards guards) : connection_(connection), guards_(std::move(guards)) {}
  Transaction(const Transaction&) = delete;
  ~Transaction();

  Connection& connection() const { return connection_; }
  bool only_reads() const { return !guards_.is_an_actions; }

  // To save round trips, these queue the transaction's start, and a read's end, around a caller's statements.
  void begin_in(Pipeline& pipeline);
  void end_in(Pipeline& pipeline) const;

  // One of our own queries.
  std::vector<Row> query(const std::string& sql, const Parameters& parameters = {});
  // The same, where the caller's search path could lead a name in it to a user's overload.
  std::vector<Row> query_on_pinned_path(const std::string& sql, const Parameters& parameters);

 private:
  Connection& connection_;
  Guards guards_;
  bool has_begun_ = false;
};

}  // namespace database
