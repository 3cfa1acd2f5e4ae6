#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "server/audit/event.h"
#include "server/audit/sink.h"
#include "server/service/alerts.h"
#include "server/service/role.h"
#include "server/service/rate_limit.h"
#include "server/service/reply.h"
#include "server/service/tools.h"

namespace service {

class Actions;

// What the command line decides, and no catalog or caller can.
struct Mode {
  bool allow_actions = false;
  bool many_actors = false;
  std::size_t default_calls_per_minute = 0;
  std::function<void(const AuditEvent&)> observe;  // Sees each call as it ends, on the call's thread.
};

// The one pipeline from any caller to the database: admit, validate, execute, shape, audit. Thread-safe.
class Service {
 public:
  Service(policy::Catalog catalog, std::unique_ptr<AuditSink> audit, Mode mode = {});
  ~Service();

  const policy::Catalog& catalog() const { return catalog_; }
  const std::vector<Tool>& tools() const { return tools_; }
  const Tool* find_tool(std::string_view name) const;

  // Every call is audited before it returns, and every failure becomes an error object.
  Reply call(std::string_view tool, const nlohmann::json& arguments, const Caller& caller);

  // Audits, as denied, a request that was turned away before it became a call.
  Reply refuse(std::string_view tool, const base::Error& error, const Caller& caller);

  // Audits a call that cannot be made as it was sent. `tool` may be the caller's own text.
  void refuse_unmade(std::string_view tool, const nlohmann::json& arguments, base::Code code, const Caller& caller);

  // Audits so many refusals that have no event of their own. Returns whether that is stored.
  bool record_refusals(std::size_t count);

  // Counts a request that makes no call against the rate limit.
  std::optional<Reply> refuse_if_too_frequent(std::string_view tool, const Caller& caller);

  // Whether the database answers. It reads no view, so it is no call.
  bool is_ready();
  database::Pool::Usage pool_usage() const { return reader_.usage(); }

 private:
  const Tool& admit(std::string_view name, const nlohmann::json& arguments, AuditEvent& event, Reply& reply);
  Reply run(const Tool& tool, const nlohmann::json& arguments, AuditEvent& event);
  std::string describe(const std::string& name, AuditEvent& event);
  std::string select(const std::string& sql, const std::vector<policy::Parameter>& parameters,
                     const database::Parameters& values, AuditEvent& event);
  Reply recorded(Reply reply, AuditEvent& event);

  const policy::Catalog catalog_;
  const Mode mode_;
  const std::vector<Tool> tools_;
  const std::unique_ptr<AuditSink> audit_;
  Role reader_;
  std::unique_ptr<Actions> actions_;  // Only if they are allowed.
  RateLimit rate_limit_{catalog_.limits.calls_per_minute.value_or(mode_.default_calls_per_minute)};
  Alerts alerts_;
};

base::Error server_failed();

// The one user of stdio or a shell, with the tenant from the environment.
Caller local_caller(const policy::Catalog& catalog);

}  // namespace service
