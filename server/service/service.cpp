#include "server/service/service.h"

#include <pwd.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "policy/advice.h"
#include "policy/text.h"
#include "server/database/failure.h"
#include "server/service/arguments.h"
#include "server/service/json.h"
#include "server/service/results.h"
#include "server/service/view_results.h"

namespace service {
namespace {

using policy::Code;
using policy::Error;

// Done before the arguments are judged, so that a refused call shows what was tried.
void record_arguments(AuditEvent& event, const nlohmann::json& arguments, bool is_free_form, std::size_t max_bytes) {
  nlohmann::json others = nlohmann::json::object();
  for (const auto& argument : arguments.items()) {
    const auto* text = argument.value().get_ptr<const std::string*>();
    if (is_free_form && text != nullptr && argument.key() == "sql") {
      event.sql = policy::abbreviate(*text, max_bytes);
    } else if (is_free_form && text != nullptr && argument.key() == "question") {
      event.question = policy::abbreviate(*text, 2000);
    } else {
      others[argument.key()] = argument.value();
    }
  }
  if (is_free_form && others.empty()) return;
  event.arguments = compact(others);
  if (event.arguments.size() <= max_bytes) return;
  event.arguments = compact(Json(policy::abbreviate(event.arguments, max_bytes)));
  throw Error(Code::input_too_large, fmt::format("The arguments pass the limit of {} bytes.", max_bytes), "Send less.");
}

// When PostgreSQL cannot read a value, says which argument it was or which of an enum's values was meant.
void blame_the_value(database::SqlFailure& failure, const std::vector<policy::Parameter>& parameters,
                     const std::vector<policy::Warning>& advice) {
  if (!failure.sqlstate.starts_with("22")) return;
  if (const std::size_t dollar = failure.context.find('$');
      failure.context.starts_with("unnamed portal") && dollar != std::string::npos) {
    throw invalid_argument(parameters.at(std::stoul(failure.context.substr(dollar + 1)) - 1));
  }
  const auto unknown = std::ranges::find(advice, "UNKNOWN_VALUE", &policy::Warning::code);
  if (failure.while_parsing && unknown != advice.end()) failure.hint = unknown->message;
}

Reply failure(const Error& error) { return {error_result(error), error.code}; }

}  // namespace

Service::Service(policy::Catalog catalog, std::unique_ptr<AuditSink> audit)
    : catalog_(std::move(catalog)),
      tools_(tools_of(catalog_)),
      audit_(std::move(audit)),
      schema_(catalog_),
      pool_(target_of(catalog_), catalog_.connection.pool_size) {}

const Tool* Service::find_tool(std::string_view name) const {
  const auto found = std::ranges::find(tools_, name, &Tool::name);
  return found == tools_.end() ? nullptr : &*found;
}

Reply Service::call(std::string_view tool, const nlohmann::json& arguments, const Caller& caller) {
  AuditEvent event(tool, caller);
  Reply reply;
  try {
    reply.json = run(tool, arguments, event);
  } catch (const Error& error) {
    reply = failure(error);
  } catch (const std::exception& error) {
    spdlog::error("call {} failed: {}", event.call_id, error.what());
    reply =
        failure({Code::internal, "The server failed.", "Tell the administrator; the cause is in the server's log."});
  }
  event.error = reply.error;
  alerts_.observe(event.error, event.pool_wait);
  try {
    audit_->write(event.to_json());
  } catch (const std::exception& error) {
    spdlog::error("cannot write the audit trail: {}", error.what());
    return failure({Code::audit_unavailable, "The call could not be recorded, so its result is withheld.",
                    "Try again shortly. If it goes on, tell the administrator."});
  }
  return reply;
}

std::string Service::run(std::string_view name, const nlohmann::json& arguments, AuditEvent& event) {
  constexpr std::size_t least_room_for_arguments = 4096;
  record_arguments(event, arguments, name == "run_select",
                   std::max(catalog_.limits.max_sql_bytes, least_room_for_arguments));
  const Tool* tool = find_tool(name);
  if (tool == nullptr) {
    std::vector<std::string> names;
    for (const Tool& known : tools_) names.push_back(known.name);
    throw Error(Code::invalid_argument, fmt::format("There is no tool {}.", event.tool),
                fmt::format("The tools are {}.", policy::join(names, ", ", 30)));
  }
  if (event.caller.queue_is_full) throw Error(Code::busy, "Too many calls are waiting.", "Try again in a few seconds.");
  if (const std::optional<Error> refusal = rate_limit_.admit(event.caller.actor)) {
    event.over_rate = true;
    throw Error(*refusal);
  }

  const database::Parameters values = read_arguments(tool->parameters, arguments);
  switch (tool->kind) {
    case Tool::Kind::list_views:
      return list_views(catalog_, values[0].value_or(""), values[1].value_or(""));
    case Tool::Kind::describe_view:
      return describe(*values[0], event);
    case Tool::Kind::run_select:
      return select(*values[0], {}, {}, event);
    case Tool::Kind::named_query:
      break;
  }
  event.sql = tool->sql;
  return select(tool->sql, tool->parameters, values, event);
}

std::string Service::describe(const std::string& name, AuditEvent& event) {
  const policy::View& view = view_named(catalog_, name);
  event.views = {view.name};
  policy::Schema schema;
  use_database(event, [&](database::Connection& connection) {
    database::Transaction transaction(connection, {catalog_.limits.query_timeout});
    schema = schema_.schema_of(transaction, {&view});
  });
  policy::require_readable(view, *schema.views.at(&view));
  return describe_view(catalog_, view, *schema.views.at(&view));
}

std::string Service::select(const std::string& sql, const std::vector<policy::Parameter>& parameters,
                            const database::Parameters& values, AuditEvent& event) {
  const auto tree = std::make_shared<const policy::ParseTree>(sql, catalog_.limits.max_sql_bytes);
  event.fingerprint = tree->fingerprint();
  const policy::Statement statement(tree, catalog_);
  const std::vector<const policy::View*> views = statement.views();
  for (const policy::View* view : views) event.views.push_back(view->name);
  if (catalog_.tenant && event.caller.tenant.empty()) {
    throw Error(Code::tenant_required, "No tenant is set for this caller, so no query can run.",
                "A query cannot choose its tenant. Tell the administrator.");
  }

  database::Bindings bindings{values};
  for (const policy::Parameter& parameter : parameters) bindings.types.push_back(parameter.type->id);
  std::vector<policy::Warning> advice;
  std::optional<database::Rows> rows;
  use_database(event, [&](database::Connection& connection) {
    const policy::CheckedSelect checked(statement, catalog_, schema_for(connection, views), values.size());
    advice = policy::advise(checked.resolution());
    try {
      database::GuardedSelect guarded(connection, checked, bindings, catalog_, event.caller.tenant);
      event.cost = guarded.cost();
      rows = guarded.fetch(schema_.types());
    } catch (database::SqlFailure& failure) {
      blame_the_value(failure, parameters, advice);
      throw;
    }
  });
  std::string result = rows_result(*rows, advice);
  event.row_count = rows->count();
  event.truncated = rows->truncated();
  return result;
}

policy::Schema Service::schema_for(database::Connection& connection, const std::vector<const policy::View*>& views) {
  database::Transaction transaction(connection, {catalog_.limits.query_timeout});
  if (catalog_.tenant && schema_.role_bypasses_row_security(transaction)) {
    throw Error(Code::unsafe_setup, "This server's database role bypasses row-level security, so no query can run.",
                "An administrator must give it a role that is no superuser and lacks BYPASSRLS.");
  }
  return schema_.schema_of(transaction, views);
}

// The wait for a connection and the work on it each get the time limit.
void Service::use_database(AuditEvent& event, const std::function<void(database::Connection&)>& work) {
  constexpr std::chrono::milliseconds least_wait{1000};
  const std::chrono::milliseconds limit = catalog_.limits.query_timeout;
  pool_.use({event.caller.received + std::max(limit, least_wait), limit, event.caller.stop, &event.pool_wait}, work);
}

Caller local_caller(const policy::Catalog& catalog) {
  Caller caller{.actor = database::environment("MCP_ACTOR")};
  if (caller.actor.empty()) {
    const passwd* user = getpwuid(geteuid());
    caller.actor = user != nullptr ? user->pw_name : std::to_string(geteuid());
  }
  if (catalog.tenant) caller.tenant = database::environment(catalog.tenant->env);
  return caller;
}

database::Target target_of(const policy::Catalog& catalog) {
  // Half the limit, so that a second host can be tried after a silent first. libpq's least is 2 s.
  const auto half = std::chrono::duration_cast<std::chrono::seconds>(catalog.limits.query_timeout / 2);
  return {database::environment(catalog.connection.url_env), catalog.connection.password_command,
          std::clamp(half, std::chrono::seconds(2), std::chrono::seconds(10))};
}

}  // namespace service
