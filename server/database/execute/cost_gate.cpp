#include "server/database/execute/cost_gate.h"
#include "base/number.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace database {
namespace {

// Stands for a cost that overflowed: PostgreSQL then prints Infinity or NaN.
constexpr double highest_cost = std::numeric_limits<double>::max();

constexpr const char* state_of_cost = "MC001";
constexpr const char* state_of_refusal = "MC002";
constexpr const char* query_cancelled = "57014";

// It runs under the caller's search path. INFO reaches the client whatever the settings, and by default not the log.
// In PostgreSQL NaN is above every number, and a line without a cost fails the cast.
constexpr const char* gate = R"(DO $$DECLARE plan pg_catalog.refcursor; line pg_catalog.text; BEGIN
OPEN plan FOR EXECUTE {explain}; {skip}FETCH plan INTO line;
RAISE INFO SQLSTATE '{cost}' USING MESSAGE = line;
IF pg_catalog.float8le(pg_catalog.split_part(pg_catalog.split_part(line, '..', 2), ' ', 1)::pg_catalog.float8, '{limit}') THEN RETURN; END IF;
RAISE SQLSTATE '{refusal}' USING MESSAGE = 'the plan costs more than max_cost'; END$$)";

constexpr const char* setting_for_text = "mcp_readonly_sql.explain";

std::optional<double> cost_after(std::string_view label, std::string_view text) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + label.size());
  const std::optional<double> cost = base::parse_double(text.substr(0, text.find_first_of(" ,)}\n")));
  return cost && !std::isfinite(*cost) ? highest_cost : cost;
}

}  // namespace

TooDear::TooDear(double cost, double limit)
    : Error(base::Code::cost_exceeded,
            fmt::format("The plan would cost {:.15g}; the limit is {:.0f}.", std::round(cost), limit),
            "Add a filter on a key or a range of dates, give every join a condition, or aggregate before joining."),
      cost(cost) {}

std::optional<double> cost_of_limit(std::string_view line) {
  return cost_after("..", line.substr(std::min(line.find("Limit  (cost="), line.size())));
}

std::optional<double> cost_of_json_plan(std::string_view json) { return cost_after(R"("Total Cost": )", json); }

void CostGate::queue_for_prepared(Pipeline& pipeline, Connection& connection, const char* name, bool is_clipped) {
  queue(pipeline, connection, fmt::format("'EXPLAIN EXECUTE {}'", name), is_clipped);
}

// The text is bound, and so never part of the gate's own. A cursor takes only one statement.
void CostGate::queue_for_text(Pipeline& pipeline, Connection& connection, const std::string& sql) {
  pipeline.queue("SELECT FROM pg_catalog.set_config($1, $2, true)", {setting_for_text, "EXPLAIN " + sql},
                 {.on_failure = [](SqlFailure& failure) {
                   if (failure.sqlstate.starts_with("22")) throw GateFailed();
                 }});
  queue(pipeline, connection, fmt::format("pg_catalog.current_setting('{}')", setting_for_text), false);
}

void CostGate::queue(Pipeline& pipeline, Connection& connection, const std::string& explain, bool skips_a_line) {
  cost_.reset();
  connection.on_notice([this](const pg_result& result) {
    const SqlFailure notice = failure_in(result);
    if (notice.sqlstate == state_of_cost) cost_ = cost_of_limit(notice.what());
  });
  const auto refuse = [this](SqlFailure& failure) {
    if (failure.lost_connection() || failure.sqlstate == query_cancelled) return;
    if (failure.sqlstate == state_of_refusal && cost_) throw TooDear(*cost_, limit_);
    throw GateFailed();
  };
  // A second look, in case the gate judged by some other line.
  const auto confirm = [this, &pipeline, &connection](Result) {
    connection.on_notice(nullptr);
    if (cost_ && *cost_ <= limit_) return;
    pipeline.abandon();
    throw GateFailed();
  };
  pipeline.queue(
      fmt::format(gate, fmt::arg("explain", explain), fmt::arg("skip", skips_a_line ? "MOVE plan; " : ""),
                  fmt::arg("cost", state_of_cost), fmt::arg("refusal", state_of_refusal), fmt::arg("limit", limit_)),
      {}, {.on_result = confirm, .on_failure = refuse});
}

}  // namespace database
