#include "server/service/service.h"

#include <pwd.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "server/actions/actions.h"
#include "server/service/arguments.h"
#include "server/service/results.h"
#include "server/service/view_results.h"

namespace service {
namespace {

using base::Json;

using base::Code;
using base::Error;

// Done before the arguments are judged, so that a refused call shows what was tried.
void record_arguments(AuditEvent& event, const nlohmann::json& arguments, const policy::Catalog& catalog) {
  constexpr std::size_t least_room_for_arguments = 4096;
  const std::size_t max_bytes = std::max(catalog.limits.max_sql_bytes, least_room_for_arguments);
  const bool is_free_form = event.tool == "run_select";
  nlohmann::json others = nlohmann::json::object();
  for (const auto& argument : arguments.items()) {
    const auto* text = argument.value().get_ptr<const std::string*>();
    if (is_free_form && text != nullptr && argument.key() == "sql") {
      event.sql = base::abbreviate(*text, max_bytes);
    } else if (is_free_form && text != nullptr && argument.key() == "question") {
      if (event.question.empty()) event.question = *text;
    } else {
      others[argument.key()] = argument.value();
    }
  }
  if (is_free_form && others.empty()) return;
  event.arguments = base::compact(others);
  if (event.arguments.size() <= max_bytes) return;
  event.arguments = base::compact(Json(base::abbreviate(event.arguments, max_bytes)));
  throw Error(Code::input_too_large, fmt::format("The arguments pass the limit of {} bytes.", max_bytes), "Send less.");
}

Reply failure(const Error& error, Reply reply = {}) {
  reply.json = error_result(error);
  reply.error = error.code;
  return reply;
}

}  // namespace

Service::Service(policy::Catalog catalog, std::unique_ptr<AuditSink> audit, Mode mode)
    : catalog_(std::move(catalog)),
      mode_(std::move(mode)),
      tools_(tools_of(catalog_, mode_.allow_actions)),
      audit_(std::move(audit)),
      reader_(catalog_, target_of(catalog_), mode_.many_actors) {
  if (mode_.allow_actions && !catalog_.actions.empty()) {
    actions_ = std::make_unique<Actions>(catalog_, reader_, *audit_, mode_.many_actors);
  }
}

Service::~Service() = default;

const Tool* Service::find_tool(std::string_view name) const {
  const auto found = std::ranges::find(tools_, name, &Tool::name);
  return found == tools_.end() ? nullptr : &*found;
}

Reply Service::call(std::string_view tool, const nlohmann::json& arguments, const Caller& caller) {
  AuditEvent event(tool, caller);
  Reply reply;
  try {
    reply = run(admit(tool, arguments, event, reply), arguments, event);
    // The question is on record, and the call ends with the retry that answers it.
    if (!reply.question.empty()) return reply;
  } catch (const Error& error) {
    reply = failure(error, std::move(reply));
  } catch (const std::exception& error) {
    spdlog::error("call {} failed: {}", event.call_id, error.what());
    reply = failure(server_failed());
  }
  return recorded(std::move(reply), event);
}

Reply Service::refuse(std::string_view tool, const Error& error, const Caller& caller) {
  AuditEvent event(tool, caller);
  event.known_tool = tool;
  // These end a question to the model, and are no guard's doing.
  event.turned_away = !base::contains(
      std::array{Code::model_unavailable, Code::timeout, Code::cancelled, Code::invalid_argument, Code::internal},
      error.code);
  return recorded(failure(error), event);
}

void Service::refuse_unmade(std::string_view tool, const nlohmann::json& arguments, Code code, const Caller& caller) {
  AuditEvent event(tool, caller);
  if (find_tool(tool) != nullptr) event.known_tool = tool;
  try {
    record_arguments(event, arguments, catalog_);
  } catch (const Error& too_large) {
    code = too_large.code;
  }
  recorded({.error = code}, event);
}

bool Service::record_refusals(std::size_t count) {
  const Caller nobody;
  Json event = Json::parse(AuditEvent("", nobody).step_to_json("http.refusals"));
  event["decision"] = "POLICY_DENIED";
  event["count"] = count;
  try {
    record(*audit_, base::compact(event));
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Reply> Service::refuse_if_too_frequent(std::string_view tool, const Caller& caller) {
  const auto wait = rate_limit_.admit(caller.actor);
  if (!wait) return std::nullopt;
  Reply reply = refuse(tool, rate_limit_.refusal(*wait), caller);
  reply.retry_after = wait;
  return reply;
}

Reply Service::recorded(Reply reply, AuditEvent& event) {
  event.error = reply.error;
  try {
    record(*audit_, event.to_json());
  } catch (const Error& error) {
    reply = failure(event.may_have_written ? outcome_unknown() : error);
    event.error = reply.error;
  }
  alerts_.observe(event.error, event.pool_wait);
  if (mode_.observe) mode_.observe(event);
  return reply;
}

const Tool& Service::admit(std::string_view name, const nlohmann::json& arguments, AuditEvent& event, Reply& reply) {
  record_arguments(event, arguments, catalog_);
  const Tool* tool = find_tool(name);
  if (tool == nullptr) {
    std::vector<std::string> names;
    for (const Tool& known : tools_) {
      if (event.caller.has_scope(known.scope())) names.push_back(known.name);
    }
    throw Error(Code::invalid_argument, fmt::format("There is no tool {}.", event.tool),
                fmt::format("The tools are {}.", base::join(names, ", ", 30)));
  }
  event.known_tool = tool->name;
  if (!event.caller.has_scope(tool->scope())) {
    event.turned_away = true;
    reply.missing_scope = tool->scope();
    throw Error(Code::permission_denied, fmt::format("The token lacks the scope {}.", tool->scope()),
                "Sign in again with that scope, or use another tool.");
  }
  if (event.caller.queue_is_full) throw Error(Code::busy, "Too many calls are waiting.", "Try again in a few seconds.");
  if ((reply.retry_after = rate_limit_.admit(event.caller.actor))) {
    event.turned_away = true;
    throw rate_limit_.refusal(*reply.retry_after);
  }
  return *tool;
}

Reply Service::run(const Tool& tool, const nlohmann::json& arguments, AuditEvent& event) {
  const database::Parameters values = read_arguments(tool.parameters, arguments);
  switch (tool.kind) {
    case Tool::Kind::list_views:
      return {list_views(catalog_, values[0].value_or(""), values[1].value_or(""))};
    case Tool::Kind::describe_view:
      return {describe(*values[0], event)};
    case Tool::Kind::run_select:
      return {select(*values[0], {}, {}, event)};
    case Tool::Kind::action:
      return actions_->perform(*tool.action, values, event);
    case Tool::Kind::named_query:
      break;
  }
  event.sql = tool.sql;
  return {select(tool.sql, tool.parameters, values, event)};
}

std::string Service::describe(const std::string& name, AuditEvent& event) {
  const policy::View& view = view_named(catalog_, name);
  event.views = {view.name};
  const auto facts = reader_.facts_of(view, event);
  policy::require_readable(view, *facts);
  return describe_view(catalog_, view, *facts);
}

std::string Service::select(const std::string& sql, const std::vector<policy::Parameter>& parameters,
                            const database::Parameters& values, AuditEvent& event) {
  const policy::Statement statement = judge(sql, catalog_, event);
  Selected selected = reader_.select(statement, parameters, values, event);
  const bool is_callers_sql = event.known_tool == "run_select";
  std::string result = rows_result(selected.rows, selected.advice, is_callers_sql ? statement.select : nullptr);
  event.row_count = selected.rows.count();
  event.truncated = selected.rows.truncated();
  for (base::Warning& warning : warnings_of(selected.rows, std::move(selected.advice))) {
    event.warnings.push_back(std::move(warning.code));
  }
  return result;
}

bool Service::is_ready() {
  const Caller nobody;
  AuditEvent unrecorded("", nobody);
  // Behind other calls it waits only a moment, after which the pool says whether it is merely busy.
  constexpr std::chrono::milliseconds moment{500};
  if (pool_usage().waiting > 0) unrecorded.waiting_since -= catalog_.limits.query_timeout - moment;
  try {
    reader_.use(unrecorded, [](database::Connection& connection) { connection.query("SELECT"); });
    return true;
  } catch (const Error& error) {
    return error.code == Code::busy;
  } catch (const std::exception& error) {
    spdlog::error("cannot probe the database: {}", error.what());
    return false;
  }
}

Error server_failed() {
  return {Code::internal, "The server failed.", "Tell the administrator; the cause is in the server's log."};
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

}  // namespace service
