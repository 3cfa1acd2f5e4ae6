#include "server/service/database.h"

#include "base/log.h"
#include "base/placeholder.h"

namespace service {

Database::Database(policy::Catalog catalog, const base::Environment& environment, const Options& options)
    : catalog_(std::move(catalog)),
      rate_limit_(catalog_.limits.calls_per_minute.value_or(options.default_calls_per_minute)),
      threads_(options.threads ? std::make_unique<CallSlots>(options.threads->total, options.threads->per_actor)
                               : nullptr),
      reader_(catalog_, target_of(catalog_, environment), {options.many_actors, threads_.get()}) {
  if (!options.allow_actions || catalog_.actions.empty()) return;
  writer_.emplace(catalog_, action_target_of(catalog_, environment), Sharing{options.many_actors, threads_.get()});
}

std::optional<bool> Database::evident_readiness() const {
  const database::Pool::Usage pool = pool_usage();
  // A busy database is ready, and a probe would only queue behind its calls.
  if (pool.in_use > pool.interrupted && pool.in_use == pool.open) return true;
  if (pool.interrupted == pool.size) return false;
  return std::nullopt;
}

bool Database::is_ready(Call::Clock::time_point deadline) {
  if (const std::optional<bool> evident = evident_readiness()) return *evident;
  Call probe{.deadline = deadline};
  // Behind other calls it waits only a moment, after which the pool says whether it is merely busy.
  if (pool_usage().waiting > 0) probe.deadline = std::min(deadline, probe.received + std::chrono::milliseconds(500));
  audit::Event unrecorded;
  try {
    reader_.use(probe, unrecorded, [](database::Connection& connection) { connection.ping(); });
    return true;
  } catch (const base::Error& error) {
    return error.code == base::Code::busy && pool_usage().in_use > pool_usage().interrupted;
  } catch (const std::exception& error) {
    base::log_error("cannot probe the database: {}", error.what());
    return false;
  }
}

std::string local_tenant(const policy::Catalog& catalog, const base::Environment& environment) {
  const std::string tenant = catalog.tenant ? environment[catalog.tenant->env] : "";
  return base::is_placeholder(tenant) ? "" : tenant;
}

}  // namespace service
