#include "server/actions/actions.h"

#include "server/actions/attempt.h"
#include "server/service/scopes.h"
#include "server/service/tool_schemas.h"

namespace actions {
namespace {

service::Tool tool_of(const policy::Action& action, service::Database& database, audit::Sink& audit,
                      const ApprovalStates& states) {
  service::Tool tool{.name = action.name,
                     .description = description_of(action),
                     .parameters = action.parameters,
                     .output_schema = service::action_schema(),
                     .scope = service::scope::act,
                     .database = &database};
  tool.parameters.push_back({.name = "idempotency_key",
                             .description = "A new unique text, such as a UUID. Use the same one to retry this call."});
  tool.handle = [&action, &audit, states](const service::Invocation& given) {
    return attempt(action, given, states, audit);
  };
  return tool;
}

}  // namespace

std::string description_of(const policy::Action& action) {
  return action.description + (action.description.empty() ? "" : " ") +
         "This writes, once the user has approved it in a question from the server.";
}

std::vector<service::Tool> tools_of(service::Database& database, audit::Sink& audit,
                                    const base::Environment& environment) {
  const policy::Catalog& catalog = database.catalog();
  const ApprovalStates states(catalog.action_connection.state_key_env, environment);
  std::vector<service::Tool> tools;
  tools.reserve(catalog.actions.size());
  for (const policy::Action& action : catalog.actions) tools.push_back(tool_of(action, database, audit, states));
  return tools;
}

}  // namespace actions
