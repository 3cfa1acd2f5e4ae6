// Writes the SELECT that answers a request for metrics. It runs nothing: the SQL is validated like any caller's.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "policy/schema/facts.h"

namespace policy {

constexpr const char* metrics_tool_name = "query_metrics";

struct MetricRequest {
  std::vector<std::string> metrics;
  std::vector<std::string> by;
  std::string where;
  std::vector<std::string> order_by;
  std::optional<std::size_t> limit;
};

struct CompiledMetrics {
  std::string sql;
  std::vector<base::Warning> warnings;
  bool has_foreign_joins = false;  // In a subquery of the caller's or the catalog's, for which we cannot vouch.
};

using FactSource = std::function<DatabaseFacts(const std::vector<const View*>&)>;

// Throws INVALID_ARGUMENT for what cannot be answered without a guess, and as Fragment does for `where`.
CompiledMetrics compile_metrics(const MetricRequest& request, const Catalog& catalog, const FactSource& facts_of);

}  // namespace policy
