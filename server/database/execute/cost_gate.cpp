#include "server/database/execute/cost_gate.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <cmath>
#include <limits>

#include "base/number.h"

namespace database {
namespace {

// Stands for a cost that overflowed: PostgreSQL then prints Infinity or NaN.
constexpr double highest_cost = std::numeric_limits<double>::max();

constexpr const char* query_cancelled = "57014";

// Carries text between the gate's steps. The last empties it, as a caller may be allowed to read settings.
constexpr const char* relay = "mcp_readonly_sql.gate";

// Both halves of the gate run under the caller's search path. Only PL/pgSQL can read what EXPLAIN says, and it compiles
// a block anew each time, so the first half does no more than that.
constexpr const char* note_line = R"(DO $$DECLARE plan pg_catalog.refcursor; line pg_catalog.text; BEGIN
OPEN plan FOR {explain}; {skip}FETCH plan INTO line;
line := pg_catalog.set_config('{relay}', line, true); END$$)";

// Plain SQL has no RAISE, so reading an integer fails in its place: by int4in, since a cast can be redefined.
// NaN is above every number, and a line without a cost fails too.
constexpr const char* judge_line = R"(SELECT line, pg_catalog.int4in(pg_catalog.textout(CASE
WHEN pg_catalog.float8le(pg_catalog.float8in(pg_catalog.textout(
  pg_catalog.split_part(pg_catalog.split_part(line, '..', 2), ' ', 1))), '{limit}')
THEN '0' ELSE pg_catalog.textcat('the plan costs more than max_cost: ', line) END)),
pg_catalog.set_config('{relay}', '', true) FROM pg_catalog.current_setting('{relay}') line)";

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

void CostGate::queue_for_prepared(Pipeline& pipeline, const char* name, bool has_step_above) {
  queue(pipeline, fmt::format("EXPLAIN EXECUTE {}", name), has_step_above);
}

// The text is bound, and so never part of the gate's own. A cursor takes only one statement.
void CostGate::queue_for_text(Pipeline& pipeline, const std::string& sql) {
  pipeline.queue_recurring("SELECT FROM pg_catalog.set_config($1, $2, true)", {relay, "EXPLAIN " + sql},
                           {.on_failure = [](SqlFailure& failure) {
                             if (failure.sqlstate.starts_with("22")) throw GateFailed();
                           }});
  queue(pipeline, fmt::format("EXECUTE pg_catalog.current_setting('{}')", relay), false);
}

void CostGate::queue(Pipeline& pipeline, const std::string& explain, bool skips_a_line) {
  cost_.reset();
  const auto give_up = [](SqlFailure& failure) {
    if (!failure.lost_connection() && failure.sqlstate != query_cancelled) throw GateFailed();
  };
  const auto refuse = [this, give_up](SqlFailure& failure) {
    cost_ = cost_of_limit(failure.what());
    if (cost_ && *cost_ > limit_) throw TooDear(*cost_, limit_);
    give_up(failure);
  };
  // A second look, in case the gate judged by some other line.
  const auto confirm = [this, &pipeline](Result result) {
    cost_ = cost_of_limit(PQgetvalue(result.get(), 0, 0));
    if (cost_ && *cost_ <= limit_) return;
    pipeline.abandon();
    throw GateFailed();
  };
  pipeline.queue_recurring(fmt::format(note_line, fmt::arg("explain", explain),
                                       fmt::arg("skip", skips_a_line ? "MOVE plan; " : ""), fmt::arg("relay", relay)),
                           {}, {.on_failure = give_up});
  pipeline.queue_recurring(fmt::format(judge_line, fmt::arg("limit", limit_), fmt::arg("relay", relay)), {},
                           {.on_result = confirm, .on_failure = refuse});
  pipeline.queue_flush();  // So that the cost of a statement that times out is on record too.
}

}  // namespace database
