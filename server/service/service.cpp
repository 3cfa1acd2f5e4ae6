#include "server/service/service.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/log.h"
#include "base/os/user.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "policy/metrics/compiler.h"
#include "server/service/arguments.h"
#include "server/service/metrics_tool.h"

namespace service {
namespace {

using base::Code;
using base::Error;

constexpr const char* unknown_tool = "unknown";

std::string local_actor_in(const base::Environment& environment) {
  const std::string named = environment["MCP_ACTOR"];
  if (base::is_placeholder(named)) throw std::runtime_error(base::unfilled("MCP_ACTOR"));
  return named.empty() ? os::user_name() : named;
}

Database::Options options_for(const Mode& mode, std::size_t databases) {
  Database::Options options{mode.allows_actions(), mode.many_actors, mode.default_calls_per_minute};
  if (databases == 1 || !mode.threads) return options;
  const auto share_of = [&](std::size_t threads) { return std::max<std::size_t>(threads / databases, 1); };
  options.threads = {share_of(mode.threads->total), share_of(mode.threads->per_actor)};
  return options;
}

// `database` is null for a request that is about no one database.
audit::Event event_for(std::string_view tool, const Database* database, const Caller& caller) {
  return {.call_id = audit::new_call_id(),
          .tool = base::abbreviate(tool, 128),
          .actor = caller.actor,
          .client = caller.client,
          .tenant = database != nullptr ? caller.tenant_in(database->name()) : "",
          .database = database != nullptr ? database->name() : "",
          .question = caller.question};
}

// Done before the arguments are judged, so that a refused call shows what was tried.
void record_arguments(audit::Event& event, const nlohmann::json& arguments, const policy::Catalog& catalog) {
  constexpr std::size_t least_room_for_arguments = 4096;
  const std::size_t max_bytes = std::max(catalog.limits.max_sql_bytes, least_room_for_arguments);
  const bool is_free_form = event.tool == "run_select";
  nlohmann::json others = nlohmann::json::object();
  for (const auto& argument : arguments.items()) {
    const auto* text = is_free_form ? argument.value().get_ptr<const std::string*>() : nullptr;
    if (text != nullptr && argument.key() == "sql") {
      event.sql = base::abbreviate(*text, max_bytes);
    } else if (text != nullptr && argument.key() == "question") {
      if (event.question.empty()) event.question = *text;
    } else if (text == nullptr || argument.key() != database_argument || *text != event.database) {
      others[argument.key()] = argument.value();
    }
  }
  if (is_free_form && others.empty()) return;
  event.arguments = base::compact(others);
  if (event.arguments.size() <= max_bytes) return;
  event.arguments = base::compact(base::Json(base::abbreviate(event.arguments, max_bytes)));
  throw Error(Code::input_too_large, fmt::format("The arguments pass the limit of {} bytes.", max_bytes), "Send less.");
}

std::optional<Refusal> too_frequent(RateLimit& limit, const Caller& caller) {
  const std::optional<std::chrono::seconds> wait = limit.admit(caller.actor);
  if (!wait) return std::nullopt;
  return Refusal{.error = limit.refusal(*wait), .retry_after = wait};
}

}  // namespace

Service::Service(settings::Configuration configuration, Mode mode, std::unique_ptr<audit::Sink> audit)
    : settings_(std::move(configuration.settings)),
      mode_(std::move(mode)),
      local_actor_(local_actor_in(settings_.environment)),
      audit_(std::move(audit)) {
  std::size_t connections = 0;
  for (policy::Catalog& catalog : configuration.catalogs) {
    connections += catalog.connection.pool_size;
    databases_.emplace_back(std::move(catalog), settings_.environment,
                            options_for(mode_, configuration.catalogs.size()));
  }
  if (!audit_) audit_ = audit::sink_for(settings_, connections);
  tools_ = reading_tools(databases_);
  if (std::optional<Tool> tool = metrics_tool(databases_)) tools_.push_back(std::move(*tool));
  for (Database& database : databases_) {
    if (database.writer() == nullptr) continue;
    for (Tool& tool : mode_.action_tools(database, *audit_, settings_.environment)) tools_.push_back(std::move(tool));
  }
}

Catalogs Service::catalogs() const {
  Catalogs all;
  all.reserve(databases_.size());
  for (const Database& database : databases_) all.push_back(&database.catalog());
  return all;
}

Database& Service::database_or_default(std::string_view name, const Tool* tool) {
  const bool needs_metrics = tool != nullptr && tool->database == nullptr && tool->name == policy::metrics_tool_name;
  Database* first_open = nullptr;
  for (Database& database : databases_) {
    if (needs_metrics ? database.catalog().metrics.empty() : !database.catalog().free_form_sql) continue;
    if (database.name() == name) return database;
    if (first_open == nullptr) first_open = &database;
  }
  return first_open != nullptr ? *first_open : databases_.front();
}

const Tool* Service::find_tool(std::string_view name) const {
  const auto found = std::ranges::find(tools_, name, &Tool::name);
  return found == tools_.end() ? nullptr : &*found;
}

Caller Service::local_caller() const {
  Caller caller{.actor = local_actor_};
  for (const Database& database : databases_) {
    caller.tenants[database.name()] = local_tenant(database.catalog(), settings_.environment);
  }
  return caller;
}

// A name that is no choice is refused with the other arguments.
Database* Service::database_for(const Tool* tool, const nlohmann::json& arguments) {
  if (databases_.size() == 1) return &databases_.front();
  if (tool == nullptr) return nullptr;
  if (tool->database != nullptr) return tool->database;
  const nlohmann::json& named = base::member(arguments, database_argument);
  if (named.is_null()) return tool->spans_databases ? nullptr : &database_or_default("", tool);
  Database& database = database_or_default(base::text_of(named), tool);
  return named == database.name() ? &database : nullptr;
}

Reply Service::call(std::string_view tool, const nlohmann::json& arguments, const Call& call) {
  const Tool* known = find_tool(tool);
  Database* database = database_for(known, arguments);
  audit::Event event = event_for(tool, database, call.caller);
  Reply reply = attempt(known, database, arguments, call, event);
  // The prompt is on record, and the call ends with the retry that answers it.
  if (reply.prompt() != nullptr) return reply;
  return recorded(std::move(reply), known != nullptr ? tool : unknown_tool, call, event);
}

Reply Service::attempt(const Tool* tool, Database* chosen, const nlohmann::json& arguments, const Call& call,
                       audit::Event& event) {
  // A call on no one database falls under the limits of the first.
  Database& database = chosen != nullptr ? *chosen : database_or_default("", tool);
  try {
    record_arguments(event, arguments, database.catalog());
    if (std::optional<Refusal> objection = objection_to(tool, database, call, event)) return std::move(*objection);
    return tool->handle(
        {call, database, tool->parameters, read_arguments(tool->parameters, arguments), event, chosen != nullptr});
  } catch (const Error& error) {
    return Refusal{error};
  } catch (const std::exception& error) {
    base::log_error("call {} failed: {}", event.call_id, error.what());
    return Refusal{server_failed()};
  }
}

std::optional<Refusal> Service::objection_to(const Tool* tool, Database& database, const Call& call,
                                             audit::Event& event) const {
  if (tool == nullptr) {
    std::vector<std::string> names;
    for (const Tool& known : tools_) {
      if (call.caller.has_scope(known.scope)) names.push_back(known.name);
    }
    return Refusal{{Code::invalid_argument, fmt::format("There is no tool {}.", event.tool),
                    fmt::format("The tools are {}.", base::join(names, ", ", 30))}};
  }
  if (!call.caller.has_scope(tool->scope)) {
    event.turned_away = true;
    event.reason = fmt::format("The token lacks the scope {}.", tool->scope);
    return Refusal{{Code::permission_denied, event.reason, "Sign in again with that scope, or use another tool."},
                   tool->scope};
  }
  if (call.queue_is_full) return Refusal{{Code::busy, "Too many calls are waiting.", "Try again in a few seconds."}};
  std::optional<Refusal> refusal = too_frequent(database.rate_limit(), call.caller);
  event.turned_away = refusal.has_value();
  return refusal;
}

Reply Service::refuse(std::string_view tool, Refusal refusal, const Call& call, std::string reason) {
  audit::Event event = event_for(tool, database_for(nullptr, {}), call.caller);
  event.reason = std::move(reason);
  // These end a question to the model, and are no guard's doing.
  event.turned_away = !base::contains(
      std::array{Code::model_unavailable, Code::timeout, Code::cancelled, Code::invalid_argument, Code::internal},
      refusal.error.code);
  return recorded(std::move(refusal), tool, call, event);
}

void Service::refuse_unmade(std::string_view tool, const nlohmann::json& arguments, Code code, const Call& call) {
  const Tool* known = find_tool(tool);
  const Database* database = database_for(known, arguments);
  audit::Event event = event_for(tool, database, call.caller);
  try {
    record_arguments(event, arguments, (database != nullptr ? *database : databases_.front()).catalog());
  } catch (const Error& too_large) {
    code = too_large.code;
  }
  recorded(Refusal{{code, ""}}, known != nullptr ? tool : unknown_tool, call, event);
}

bool Service::record_refusals(std::size_t count) {
  try {
    record(*audit_, audit::refusals_to_json(count));
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Reply> Service::refuse_if_too_frequent(std::string_view tool, const Call& call) {
  std::optional<Refusal> refusal = too_frequent(database_or_default("").rate_limit(), call.caller);
  if (!refusal) return std::nullopt;
  return refuse(tool, std::move(*refusal), call);
}

Reply Service::recorded(Reply reply, std::string_view known_tool, const Call& call, audit::Event& event) {
  event.error = reply.error();
  if (const database::Rows* rows = reply.rows()) {
    event.row_count = rows->count();
    event.truncated = rows->truncated();
  }
  event.duration = Call::Clock::now() - call.received;
  try {
    record(*audit_, event.to_json());
  } catch (const Error& error) {
    const bool may_have_written =
        reply.result() != nullptr ? reply.result()->has_written : event.error == Code::outcome_unknown;
    reply = Refusal{may_have_written ? outcome_unknown() : error};
    event.error = reply.error();
  }
  alerts_.observe(event.error, event.pool_wait);
  if (event.withholds_cost) alerts_.observe_cost_refusal(event.actor);
  const std::string_view database = databases_.size() > 1 ? event.database : std::string_view();
  if (mode_.observe) mode_.observe({event, known_tool, database, reply.warnings()});
  return reply;
}

Error server_failed() {
  return {Code::internal, "The server failed.", "Tell the administrator; the cause is in the server's log."};
}

Error outcome_unknown() {
  return {Code::outcome_unknown, "The action may have been applied, but that could not be confirmed.",
          "Call it again with the same arguments and idempotency_key: it is applied at most once."};
}

}  // namespace service
