#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "server/audit/sink.h"
#include "server/service/alerts.h"
#include "server/service/tools.h"
#include "server/settings/configuration.h"

namespace service {

// A call as it ends. Of a caller's own text, none is in `known_tool`.
struct Finished {
  const audit::Event& event;
  std::string_view known_tool;
  std::string_view database;  // Empty unless there are several.
  const std::vector<base::Warning>& warnings;
};

// What the command line decides, and no catalog or caller can.
struct Mode {
  // If set, actions are allowed: it makes the tools of a database that has some.
  std::function<std::vector<Tool>(Database&, audit::Sink&, const base::Environment&)> action_tools;
  bool many_actors = false;
  std::size_t default_calls_per_minute = 0;
  std::optional<CallSlots::Limits> threads;      // Those that may wait for a database. Several get equal shares.
  std::function<void(const Finished&)> observe;  // On the call's thread.

  bool allows_actions() const { return static_cast<bool>(action_tools); }
};

// The one pipeline from any caller to a database: admit, validate, execute, shape, audit. Thread-safe.
class Service {
 public:
  // Without `audit`, events go where the settings say.
  explicit Service(settings::Configuration configuration, Mode mode = {}, std::unique_ptr<audit::Sink> audit = {});

  const settings::Settings& settings() const { return settings_; }
  std::deque<Database>& databases() { return databases_; }
  const std::deque<Database>& databases() const { return databases_; }
  Catalogs catalogs() const;
  // The database of that name if the tool offers it, else the one for calls that name none. Without a tool, those on
  // offer are where free-form SQL may run.
  Database& database_or_default(std::string_view name, const Tool* tool = nullptr);

  const std::vector<Tool>& tools() const { return tools_; }
  const Tool* find_tool(std::string_view name) const;

  // The one user of stdio or a shell, with the tenants from the environment.
  Caller local_caller() const;

  // Every call is audited before it returns, and every failure becomes a refusal.
  Reply call(std::string_view tool, const nlohmann::json& arguments, const Call& call);

  // Audits a request that was turned away before it became a call. `tool` and `reason` are our own words.
  Reply refuse(std::string_view tool, Refusal refusal, const Call& call, std::string reason = {});

  // Audits a call that cannot be made as it was sent. `tool` may be the caller's own text.
  void refuse_unmade(std::string_view tool, const nlohmann::json& arguments, base::Code code, const Call& call);

  // Audits so many refusals that have no event of their own. Returns whether that is stored.
  bool record_refusals(std::size_t count);

  // Counts a request that makes no call against the rate limit.
  std::optional<Reply> refuse_if_too_frequent(std::string_view tool, const Call& call);

 private:
  // Null for a request that is about no one of several databases.
  Database* database_for(const Tool* tool, const nlohmann::json& arguments);
  Reply attempt(const Tool* tool, Database* chosen, const nlohmann::json& arguments, const Call& call,
                audit::Event& event);
  std::optional<Refusal> objection_to(const Tool* tool, Database& database, const Call& call,
                                      audit::Event& event) const;
  Reply recorded(Reply reply, std::string_view known_tool, const Call& call, audit::Event& event);

  const settings::Settings settings_;
  const Mode mode_;
  const std::string local_actor_;
  std::unique_ptr<audit::Sink> audit_;
  std::deque<Database> databases_;
  std::vector<Tool> tools_;
  Alerts alerts_;
};

base::Error server_failed();
base::Error outcome_unknown();

}  // namespace service
