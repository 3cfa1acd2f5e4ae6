// Has the database itself compare a plan's cost with the limit. Above it the gate raises an error, and PostgreSQL
// skips the rest of the pipeline, so the statement can be sent along with its check.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "server/database/connection/pipeline.h"

namespace database {

struct CostExceeded : base::Error {
  // Without a cost, it is the same for every statement.
  CostExceeded(std::optional<double> cost, double limit);

  bool withholds_cost;
};

// Whole, and on its own side of the limit.
double whole_cost(double cost, double limit);

// From the start of a line of EXPLAIN, such as "Limit  (cost=0.29..8.31 rows=1 width=4)"; nothing for another step.
std::optional<double> cost_of_limit(std::string_view line);
// Of the top step of EXPLAIN (FORMAT JSON).
std::optional<double> cost_of_json_plan(std::string_view json);

// Thrown out of a pipeline whose gate came to no verdict, as when planning fails or there is no PL/pgSQL.
// Nothing that was queued after the gate has run.
struct GateFailed : std::exception {};

// Has the database run an EXPLAIN without parameters, and keep back all but so many characters of its first row. A plan
// quotes its constants, and the planner may have made one of any size. Throws GateFailed out of the pipeline.
void queue_start_of_plan(Pipeline& pipeline, const std::string& explain, std::size_t characters, std::string& plan);

// Each of its gates throws CostExceeded or GateFailed out of the pipeline, which it must outlive.
class CostGate {
 public:
  // `cost` is set as soon as it is known.
  // It comes to no verdict on a plan that reads one of `unwanted_indexes` in order.
  CostGate(double limit, std::optional<double>& cost, const std::vector<std::string>& unwanted_indexes)
      : limit_(limit), cost_(cost), unwanted_indexes_(unwanted_indexes) {}

  // The plan must start with our LIMIT, or with just one step above it.
  void queue_for_prepared(Pipeline& pipeline, const char* name, bool has_step_above);
  // For a statement that starts with our LIMIT and has no parameters.
  void queue_for_text(Pipeline& pipeline, const std::string& sql);

 private:
  void queue(Pipeline& pipeline, const std::string& source, bool skips_a_line);
  void queue_verdict(Pipeline& pipeline);

  const double limit_;
  std::optional<double>& cost_;
  const std::vector<std::string>& unwanted_indexes_;
};

}  // namespace database
