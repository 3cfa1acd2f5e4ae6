#include "server/service/plan/explain.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"
#include "server/service/plan/steps.h"

namespace service {
namespace {

using base::Json;

constexpr std::size_t most_steps = 100;

// What a plan may scan for the view: the tables behind it, and their partitions. Not what only a policy or a rule
// reads.
void add_tables(const policy::View& view, const policy::ViewFacts& facts, Sources& sources) {
  const auto add = [&](const policy::Lineage& lineage) {
    if (lineage.has_unknown_source) return;  // Some of its tables may be a function's.
    std::set<policy::Name> tables = lineage.tables;
    for (const auto& [table, relative] : lineage.relatives) {
      if (lineage.tables.contains(table)) tables.insert(relative);
    }
    for (const policy::Name& table : tables) base::add_once(sources.views_of[{table.schema, table.name}], &view);
  };
  if (facts.lineage) add(*facts.lineage);
  if (view.sql.empty()) return;
  const policy::Statement& rules = view.rules->statement;
  policy::for_each_node((*rules.select)["fromClause"], [&](const policy::Node& node) {
    if (rules.view_of.contains(&node)) add(*facts.governed->relations.at(rules.view_of.at(&node))->lineage);
  });
}

// Nothing if the plan is too large to read.
std::optional<PlanStep> steps_of(Planned plan, const policy::Statement& statement) {
  Sources sources(statement);
  for (const policy::View* view : sources.views) add_tables(*view, plan.checked->facts_of(*view), sources);
  return read_steps(std::move(plan.json), sources);
}

// As 5000, where a double would be written 5000.0.
Json cost_number(double cost) {
  return cost == std::floor(cost) && cost < 0x1p53 ? Json(static_cast<std::int64_t>(cost)) : Json(cost);
}

Result withheld_plan(const policy::Catalog& catalog) {
  const base::Warning warning{base::WarningCode::plan_withheld,
                              "The statement is valid. Its cost and steps are not shown, since they would tell of data "
                              "that you cannot see. Run it: above max_cost it is refused before it starts."};
  const Json result{{"status", "ok"},
                    {"max_cost", cost_number(catalog.limits.max_cost)},
                    {"warnings", Json::array({{{"code", name_of(warning.code)}, {"message", warning.message}}})},
                    {"plan", Json::array()}};
  return {.json = base::compact(result), .warnings = {warning}};
}

}  // namespace

Result explain(Database& database, const policy::Statement& statement, const Call& call, audit::Event& event) {
  const policy::Catalog& catalog = database.catalog();
  std::optional<Planned> planned = database.reader().plan(statement, call, event);
  if (!planned) return withheld_plan(catalog);
  const std::optional<PlanStep> top = steps_of(std::move(*planned), statement);
  event.cost = database::whole_cost(event.cost.value(), catalog.limits.max_cost);
  Json result{{"status", "ok"}, {"cost", cost_number(*event.cost)}, {"max_cost", cost_number(catalog.limits.max_cost)}};
  std::vector<std::string> lines;
  if (top) {
    result["dearest_step"] = costliest_step(*top);
    lines = lines_of(*top);
  }
  constexpr std::size_t envelope_bytes = 32;
  std::size_t size = base::compact(result).size() + envelope_bytes;
  Json plan = Json::array();
  for (const std::string& line : lines) {
    size += base::compact(Json(line)).size() + 1;
    if (plan.size() == most_steps || size > catalog.limits.response_bytes) break;
    plan.push_back(line);
  }
  if (!top || plan.size() < lines.size()) result["truncated"] = true;
  result["plan"] = std::move(plan);
  return {base::compact(result)};
}

Selected select_or_say_why(Database& database, const policy::Statement& statement, const Call& call,
                           audit::Event& event) {
  try {
    return database.reader().select(statement, {}, {}, call, event);
  } catch (database::CostExceeded& refusal) {
    if (refusal.withholds_cost) throw;
    try {
      std::optional<Planned> planned = database.reader().plan(statement, call, event);
      if (const auto top = planned ? steps_of(std::move(*planned), statement) : std::nullopt) {
        refusal.message += fmt::format(" Its costliest step: {}.", costliest_step(*top));
      }
    } catch (const base::Error& failure) {
      if (failure.code == base::Code::cancelled) throw;  // Otherwise the refusal stands without it.
    }
    throw;
  }
}

}  // namespace service
