#pragma once

#include <string>
#include <vector>

#include "policy/catalog.h"
#include "policy/parameter.h"

namespace service {

struct Tool {
  enum class Kind { list_views, describe_view, run_select, named_query };

  Kind kind;
  std::string name;
  std::string description;
  std::vector<policy::Parameter> parameters;
  std::string sql;  // Of a named query.
};

std::vector<Tool> tools_of(const policy::Catalog& catalog);

// What a model is told before its first call.
std::string instructions_for(const policy::Catalog& catalog);

}  // namespace service
