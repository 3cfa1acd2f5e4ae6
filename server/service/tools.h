#pragma once

#include <string>
#include <vector>

#include "policy/catalog/catalog.h"
#include "policy/catalog/parameter.h"

namespace service {

struct Tool {
  enum class Kind { list_views, describe_view, run_select, named_query, action };

  Kind kind;
  std::string name;
  std::string description;
  std::vector<policy::Parameter> parameters;
  std::string sql;  // Of a named query.
  const policy::Action* action = nullptr;

  // What a token needs to call it.
  const char* scope() const;
};

std::vector<Tool> tools_of(const policy::Catalog& catalog, bool with_actions = false);

// What a model is told before its first call.
std::string instructions_for(const policy::Catalog& catalog, bool with_actions = false);

}  // namespace service
