#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "server/database/guarded_select.h"
#include "server/database/pool.h"
#include "server/database/schema_cache.h"
#include "server/service/alerts.h"
#include "server/service/audit_event.h"
#include "server/service/audit_sink.h"
#include "server/service/rate_limit.h"
#include "server/service/tools.h"

namespace service {

struct Reply {
  std::string json;  // The result object or the error object.
  std::optional<policy::Code> error;
};

// The one pipeline from any caller to the database: admit, validate, execute, shape, audit. Thread-safe.
class Service {
 public:
  Service(policy::Catalog catalog, std::unique_ptr<AuditSink> audit);

  const policy::Catalog& catalog() const { return catalog_; }
  const std::vector<Tool>& tools() const { return tools_; }
  const Tool* find_tool(std::string_view name) const;

  // Every call is audited before it returns, and every failure becomes an error object.
  Reply call(std::string_view tool, const nlohmann::json& arguments, const Caller& caller);

 private:
  std::string run(std::string_view name, const nlohmann::json& arguments, AuditEvent& event);
  std::string describe(const std::string& name, AuditEvent& event);
  std::string select(const std::string& sql, const std::vector<policy::Parameter>& parameters,
                     const database::Parameters& values, AuditEvent& event);
  policy::Schema schema_for(database::Connection& connection, const std::vector<const policy::View*>& views);
  void use_database(AuditEvent& event, const std::function<void(database::Connection&)>& work);

  const policy::Catalog catalog_;
  const std::vector<Tool> tools_;
  const std::unique_ptr<AuditSink> audit_;
  database::SchemaCache schema_;
  database::Pool pool_;
  RateLimit rate_limit_{catalog_.limits.calls_per_minute.value_or(0)};
  Alerts alerts_;
};

// The one user of stdio or a shell, with the tenant from the environment.
Caller local_caller(const policy::Catalog& catalog);

database::Target target_of(const policy::Catalog& catalog);

}  // namespace service
