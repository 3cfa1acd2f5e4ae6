#include "server/service/plan/explain.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "policy/parse/expressions.h"
#include "server/database/inspect/scanned_relations.h"
#include "server/service/plan/steps.h"

namespace service {
namespace {

using base::Json;

constexpr std::size_t most_steps = 100;

// The database's own relations that the view stands for.
std::vector<policy::Name> relations_of(const policy::View& view) {
  if (view.sql.empty()) return {view.id};
  std::vector<policy::Name> names;
  const policy::ParseTree tree(view.sql, policy::longest_parsable_sql);
  policy::for_each_node(tree.statements(), [&](const policy::Node& node) {
    if (node.is("RangeVar"))
      names.push_back({std::string(node["schemaname"].text()), std::string(node["relname"].text())});
  });
  return names;
}

void find_tables(Sources& sources, Database& database, const Call& call, audit::Event& event) {
  std::vector<policy::Name> names;
  std::vector<const policy::View*> owners;  // One for each name.
  for (const policy::View* view : sources.views) {
    std::ranges::move(relations_of(*view), std::back_inserter(names));
    owners.resize(names.size(), view);
  }
  if (names.empty()) return;
  std::vector<database::ScannedRelation> relations;
  database.reader().use(call, event, [&](database::Connection& connection) {
    database::Transaction transaction(connection, {database.catalog().limits.query_timeout});
    relations = database::read_scanned_relations(transaction, names);
  });
  for (const database::ScannedRelation& relation : relations) {
    base::add_once(sources.views_of[{relation.name.schema, relation.name.name}], owners[relation.index]);
  }
}

// Nothing if the plan is too large to read.
std::optional<PlanStep> steps_of(std::string plan, Database& database, const policy::Statement& statement,
                                 const Call& call, audit::Event& event) {
  Sources sources(statement);
  find_tables(sources, database, call, event);
  return read_steps(std::move(plan), sources);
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
  std::optional<std::string> text = database.reader().plan(statement, call, event);
  if (!text) return withheld_plan(catalog);
  const std::optional<PlanStep> top = steps_of(std::move(*text), database, statement, call, event);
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
      std::optional<std::string> text = database.reader().plan(statement, call, event);
      if (const auto top = text ? steps_of(std::move(*text), database, statement, call, event) : std::nullopt) {
        refusal.message += fmt::format(" Its costliest step: {}.", costliest_step(*top));
      }
    } catch (const base::Error& failure) {
      if (failure.code == base::Code::cancelled) throw;  // Otherwise the refusal stands without it.
    }
    throw;
  }
}

}  // namespace service
