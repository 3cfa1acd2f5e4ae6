#include "server/database/execute/cost_gate.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <cctype>
#include <cmath>
#include <limits>

#include "base/number.h"
#include "server/database/connection/transaction.h"

namespace database {
namespace {

// Stands for a cost that overflowed: PostgreSQL then prints Infinity or NaN.
constexpr double highest_cost = std::numeric_limits<double>::max();

constexpr const char* query_cancelled = "57014";

// Carries text between the gate's steps. The last empties it, as a caller may be allowed to read settings.
constexpr const char* relay = "mcp_readonly_sql.gate";

// Both halves of the gate run under the caller's search path. Only PL/pgSQL can read what EXPLAIN says, and it compiles
// a block anew each time, so the first half does no more than that.
constexpr const char* note_line =
    R"(DO $$DECLARE plan pg_catalog.refcursor; line pg_catalog.text; BEGIN
OPEN plan FOR {explain}; {skip}FETCH plan INTO line;{search}
line := pg_catalog.set_config('{relay}', {kept}, true); END$$)";

// Quicker, for the first line of a text of our own.
constexpr const char* note_first_line = R"(DO $$DECLARE line pg_catalog.text; BEGIN {explain} INTO line;
line := pg_catalog.set_config('{relay}', line, true); END$$)";

constexpr const char* unwanted_steps = "mcp_readonly_sql.unwanted_steps";

constexpr const char* search_steps = R"(
DECLARE step pg_catalog.text; BEGIN LOOP FETCH plan INTO step; EXIT WHEN NOT FOUND;
IF pg_catalog.textregexeq(step, pg_catalog.current_setting('{}')) THEN RAISE 'an index must not be read in order'; END IF;
END LOOP; END;)";

// Loose where a name has anything but letters and digits, which EXPLAIN may quote.
std::string pattern_of_scans(const std::vector<std::string>& indexes) {
  std::string names;
  for (const std::string& index : indexes) {
    if (!names.empty()) names += '|';
    for (const char c : index)
      names += std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ? std::string(1, c) : ".*";
  }
  return fmt::format(" using \"?({})\"? on ", names);
}

constexpr const char* take_line =
    "SELECT line, pg_catalog.set_config('{relay}', '', true) FROM pg_catalog.current_setting('{relay}') line";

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

void give_up(SqlFailure& failure) {
  if (!failure.lost_connection() && failure.sqlstate != query_cancelled) throw GateFailed();
}

// The text is bound, and so never part of the gate's own. A cursor takes only one statement. Returns what opens it.
std::string queue_text(Pipeline& pipeline, const std::string& explain) {
  set_locally(pipeline, relay, explain, {.on_failure = [](SqlFailure& failure) {
                if (failure.sqlstate.starts_with("22")) throw GateFailed();
              }});
  return fmt::format("EXECUTE pg_catalog.current_setting('{}')", relay);
}

void queue_noting_line(Pipeline& pipeline, const std::string& source, bool skips_a_line, const std::string& kept,
                       const std::string& search = "") {
  pipeline.queue_recurring(
      fmt::format(note_line, fmt::arg("explain", source), fmt::arg("kept", kept), fmt::arg("search", search),
                  fmt::arg("skip", skips_a_line ? "MOVE plan; " : ""), fmt::arg("relay", relay)),
      {}, {.on_failure = give_up});
}

}  // namespace

CostExceeded::CostExceeded(std::optional<double> cost, double limit)
    : Error(base::Code::cost_exceeded,
            cost ? fmt::format("The plan would cost {:.15g}; the limit is {:.0f}.", whole_cost(*cost, limit), limit)
                 : fmt::format("The plan would cost more than the limit of {:.0f}.", limit),
            "Add a filter on a key or a range of dates, give every join a condition, or aggregate before joining."),
      withholds_cost(!cost) {}

double whole_cost(double cost, double limit) { return cost > limit ? std::ceil(cost) : std::floor(cost); }

std::optional<double> cost_of_limit(std::string_view line) {
  return cost_after("..", line.substr(std::min(line.find("Limit  (cost="), line.size())));
}

std::optional<double> cost_of_json_plan(std::string_view json) { return cost_after(R"("Total Cost": )", json); }

void CostGate::queue_for_prepared(Pipeline& pipeline, const char* name, bool has_step_above) {
  const std::string explain = fmt::format("EXPLAIN EXECUTE {}", name);
  if (has_step_above || !unwanted_indexes_.empty()) return queue(pipeline, explain, has_step_above);
  pipeline.queue_recurring(fmt::format(note_first_line, fmt::arg("explain", explain), fmt::arg("relay", relay)), {},
                           {.on_failure = give_up});
  queue_verdict(pipeline);
}

void queue_start_of_plan(Pipeline& pipeline, const std::string& explain, std::size_t characters, std::string& plan) {
  queue_noting_line(pipeline, queue_text(pipeline, explain), false,
                    fmt::format("pg_catalog.left(line, {})", characters));
  pipeline.queue_recurring(fmt::format(take_line, fmt::arg("relay", relay)), {},
                           {.on_result = [&plan](Result result) { plan = PQgetvalue(result.get(), 0, 0); }});
}

void CostGate::queue_for_text(Pipeline& pipeline, const std::string& sql) {
  queue(pipeline, queue_text(pipeline, "EXPLAIN " + sql), false);
}

void CostGate::queue(Pipeline& pipeline, const std::string& source, bool skips_a_line) {
  if (!unwanted_indexes_.empty()) set_locally(pipeline, unwanted_steps, pattern_of_scans(unwanted_indexes_));
  queue_noting_line(pipeline, source, skips_a_line, "line",
                    unwanted_indexes_.empty() ? "" : fmt::format(search_steps, unwanted_steps));
  queue_verdict(pipeline);
}

void CostGate::queue_verdict(Pipeline& pipeline) {
  cost_.reset();
  const auto refuse = [this](SqlFailure& failure) {
    cost_ = cost_of_limit(failure.what());
    if (cost_ && *cost_ > limit_) throw CostExceeded(*cost_, limit_);
    give_up(failure);
  };
  // A second look, in case the gate judged by some other line.
  const auto confirm = [this, &pipeline](Result result) {
    cost_ = cost_of_limit(PQgetvalue(result.get(), 0, 0));
    if (cost_ && *cost_ <= limit_) return;
    pipeline.abandon();
    throw GateFailed();
  };
  pipeline.queue_recurring(fmt::format(judge_line, fmt::arg("limit", limit_), fmt::arg("relay", relay)), {},
                           {.on_result = confirm, .on_failure = refuse});
  pipeline.queue_flush();  // So that the cost of a statement that times out is on record too.
}

}  // namespace database
