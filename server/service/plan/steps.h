// Reads PostgreSQL's plan into steps that a caller may see. Of the plan's text it keeps only the kinds of its nodes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/service/plan/sources.h"

namespace service {

struct PlanStep {
  std::string kind;                        // Such as "Hash Join".
  std::vector<const policy::View*> views;  // Of a scan: several, if they rest on the same table.
  double cost = 0;                         // With its inputs, and only as far as a limit above lets it run.
  double rows = 0;
  bool is_subquery = false;
  std::vector<PlanStep> inputs;
};

// From EXPLAIN (FORMAT JSON, VERBOSE). Joins inside a view become one scan, and foreign nodes are left out,
// with their cost counted in the step above. Nothing if the plan is too large to read.
std::optional<PlanStep> read_steps(std::string plan, const Sources& sources);

// The step that costs most without its inputs, as in "Nested Loop over agent.orders, agent.customers".
std::string costliest_step(const PlanStep& top);

// One for each step, with its inputs indented below it.
std::vector<std::string> lines_of(const PlanStep& top);

}  // namespace service
