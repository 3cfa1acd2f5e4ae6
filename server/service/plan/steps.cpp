#include "server/service/plan/steps.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"

namespace service {
namespace {

using base::member;
using base::text_at;
using nlohmann::json;
using policy::View;

constexpr base::JsonLimits plan_limits{.depth = 400, .values = 200'000};

double number_at(const json& node, std::string_view key) {
  const json& value = member(node, key);
  return value.is_number() ? value.get<double>() : 0;
}

// PostgreSQL writes a cost that overflowed as a bare word, which is not JSON.
std::string with_finite_costs(std::string plan) {
  for (const std::string_view overflow : {"Cost\": Infinity", "Cost\": -Infinity", "Cost\": NaN"}) {
    for (std::size_t at = 0; (at = plan.find(overflow, at)) != std::string::npos;) {
      plan.replace(at, overflow.size(), "Cost\": 1e300");
    }
  }
  return plan;
}

// Steps that only hand on or store rows, or join them to what was left out.
bool adds_nothing(const PlanStep& step) {
  return step.inputs.size() == 1 && !step.inputs.front().is_subquery &&
         base::is_any_of(
             step.kind, {"Limit", "Subquery Scan", "Hash", "Materialize", "Memoize", "Gather", "Gather Merge", "Result",
                         "Append", "Merge Append", "Nested Loop", "Hash Join", "Merge Join"});
}

void add_views_under(const PlanStep& step, std::vector<const View*>& views) {
  for (const View* view : step.views) base::add_once(views, view);
  for (const PlanStep& input : step.inputs) add_views_under(input, views);
}

std::vector<const View*> views_under(const PlanStep& step) {
  std::vector<const View*> views;
  add_views_under(step, views);
  return views;
}

// Whether rows come from anything else, such as a function or a CTE.
bool reads_only_views(const PlanStep& step) {
  const bool is_source = std::ranges::all_of(step.inputs, &PlanStep::is_subquery);
  return (!is_source || !step.views.empty() || (step.kind == "Result" && !step.inputs.empty())) &&
         std::ranges::all_of(step.inputs, reads_only_views);
}

class PlanReader {
 public:
  PlanReader(const json& top, const Sources& sources) : sources_(sources), foreign_(foreign_nodes(top, sources)) {}

  // `share` is how much of the node's cost is spent, as a limit may end it early.
  std::optional<PlanStep> read(const json& node, double share) const {
    PlanStep step{.kind = text_at(node, "Node Type"),
                  .cost = number_at(node, "Total Cost") * share,
                  .rows = number_at(node, "Plan Rows"),
                  .is_subquery = node.contains("Subplan Name")};
    if (base::is_any_of(step.kind, {"Bitmap Index Scan", "BitmapAnd", "BitmapOr"})) return std::nullopt;
    if (foreign_.contains(&node)) return std::nullopt;
    if (const std::vector<const View*>* views = sources_.views_scanned_by(node)) step.views = *views;
    if (!read_inputs(node, step)) return std::nullopt;
    // Policies have such subqueries.
    if (step.is_subquery && !text_at(node, "Subplan Name").starts_with("CTE ") && views_under(step).empty()) {
      return std::nullopt;
    }
    if (adds_nothing(step)) {
      PlanStep input = std::move(step.inputs.front());
      step.kind = std::move(input.kind);
      step.views = std::move(input.views);
      step.inputs = std::move(input.inputs);
    } else if (is_inside_a_view(step)) {
      if (step.views.empty()) step.kind = "Scan";
      step.views = views_under(step);
      step.inputs.clear();
    }
    return step;
  }

 private:
  // False if all the rows of the step come from what was left out.
  bool read_inputs(const json& node, PlanStep& step) const {
    const json& inputs = member(node, "Plans");
    double cost_in_full = 0;
    bool takes_rows = false;
    for (const json& input : inputs) {
      cost_in_full += number_at(input, "Total Cost");
      takes_rows = takes_rows || !input.contains("Subplan Name");
    }
    const double share = step.cost / std::max({cost_in_full, number_at(node, "Total Cost"), 0.01});
    for (const json& input : inputs) {
      if (std::optional<PlanStep> kept = read(input, share)) step.inputs.push_back(std::move(*kept));
    }
    return !takes_rows || !step.views.empty() || !step.inputs.empty();
  }

  // It brings together the partitions of a view, or scans of one that the statement names only once.
  bool is_inside_a_view(const PlanStep& step) const {
    if (step.inputs.size() < (step.views.empty() ? 2 : 1)) return false;
    const std::vector<const View*> views = views_under(step);
    const auto is_partition = [&](const PlanStep& input) { return input.views == views && input.inputs.empty(); };
    if (step.kind.ends_with("Append") && !views.empty() && std::ranges::all_of(step.inputs, is_partition)) return true;
    return views.size() == 1 && sources_.times_named.at(views.front()) == 1 && reads_only_views(step);
  }

  const Sources& sources_;
  const std::set<const json*> foreign_;
};

double own_cost(const PlanStep& step) {
  double cost = step.cost;
  for (const PlanStep& input : step.inputs) cost -= input.cost;
  return cost;
}

const PlanStep& costliest_under(const PlanStep& step) {
  const PlanStep* costliest = &step;
  for (const PlanStep& input : step.inputs) {
    if (const PlanStep& candidate = costliest_under(input); own_cost(candidate) > own_cost(*costliest))
      costliest = &candidate;
  }
  return *costliest;
}

std::string names_of(const std::vector<const View*>& views, std::string_view separator) {
  constexpr std::size_t most_names = 4;
  std::vector<std::string> names;
  names.reserve(views.size());
  for (const View* view : views) names.push_back(view->name);
  return base::join(names, separator, most_names);
}

std::string title_of(const PlanStep& step) {
  return step.views.empty() ? step.kind : step.kind + " on " + names_of(step.views, " or ");
}

void add_lines(const PlanStep& step, std::size_t depth, std::vector<std::string>& lines) {
  std::string line = std::string(2 * depth, ' ') + (step.is_subquery ? "Subquery: " : "") + title_of(step);
  line += fmt::format(" (cost {:.15g}, rows {:.15g})", std::floor(step.cost), step.rows);
  lines.push_back(std::move(line));
  for (const PlanStep& input : step.inputs) add_lines(input, depth + 1, lines);
}

}  // namespace

std::optional<PlanStep> read_steps(std::string plan, const Sources& sources) {
  if (!plan.ends_with("\n]")) return std::nullopt;  // It was cut short.
  plan = with_finite_costs(std::move(plan));
  json root;
  try {
    base::read_json(plan, root, plan_limits);
  } catch (const base::JsonError& error) {
    if (error.cause == base::JsonError::Cause::too_large) return std::nullopt;
    throw;
  }
  const json& top = root.at(0).at("Plan");
  if (std::optional<PlanStep> step = PlanReader(top, sources).read(top, 1)) return step;
  return PlanStep{"Scan", sources.views, number_at(top, "Total Cost"), number_at(top, "Plan Rows")};
}

std::string costliest_step(const PlanStep& top) {
  const PlanStep& step = costliest_under(top);
  std::string text = title_of(step);
  if (const std::vector<const View*> views = views_under(step); step.views.empty() && !views.empty()) {
    text += " over " + names_of(views, ", ");
  }
  return std::ranges::any_of(step.inputs, &PlanStep::is_subquery) ? text + ", with the subquery that it runs" : text;
}

std::vector<std::string> lines_of(const PlanStep& top) {
  std::vector<std::string> lines;
  add_lines(top, 0, lines);
  return lines;
}

}  // namespace service
