#include "server/service/role.h"

#include "base/placeholder.h"
#include "base/text.h"
#include "policy/advice/advice.h"
#include "server/database/connection/failure.h"
#include "server/service/failures.h"

namespace service {

using base::Code;
using base::Error;

Role::Role(const policy::Catalog& catalog, database::Target target, const Sharing& sharing)
    : catalog_(catalog),
      threads_(sharing.threads),
      facts_(catalog),
      pool_(std::move(target), catalog.connection.pool_size) {
  if (sharing.many_actors) {
    fair_share_ = std::make_shared<FairShare>(std::max<std::size_t>(catalog.connection.pool_size - 1, 1));
  }
}

// The wait for a free connection and the work on it each get the time limit. Connecting has a limit of its own.
void Role::use(const Call& call, audit::Event& event, const std::function<void(database::Connection&)>& work) {
  std::optional<CallSlots::Slot> thread;
  if (threads_ != nullptr && !thread.emplace(*threads_, call.caller.actor).is_granted()) {
    throw Error(Code::busy, "Too many calls are waiting for this database.", "Try again in a few seconds.");
  }
  constexpr database::Clock::duration least_wait = std::chrono::seconds(1);
  const database::Clock::duration limit = catalog_.limits.query_timeout;
  database::Pool::Request request{.wait_until = std::min(call.received + std::max(limit, least_wait), call.deadline),
                                  .time_limit = std::min(limit, call.deadline - call.received),
                                  .stop = call.stop,
                                  .waited = &event.pool_wait,
                                  .deadline = call.deadline};
  if (fair_share_) request.share = std::make_shared<FairShare::Turn>(fair_share_, call.caller.actor, request);
  pool_.use(request, work);
}

policy::CheckedSelect Role::check(database::Connection& connection, const policy::Statement& statement,
                                  const std::vector<policy::Parameter>& parameters, const policy::Deadline& deadline) {
  database::Transaction transaction(connection, {catalog_.limits.query_timeout});
  if (catalog_.tenant && facts_.role_bypasses_row_security(transaction)) {
    throw Error(Code::unsafe_setup, "This server's database role bypasses row-level security, so no query can run.",
                "An administrator must give it a role that is no superuser and lacks BYPASSRLS.");
  }
  return {statement, catalog_, facts_.facts_for(transaction, statement), parameters, deadline};
}

std::shared_ptr<const policy::ViewFacts> Role::facts_of(const policy::View& view, const Call& call,
                                                        audit::Event& event) {
  return facts_of(std::vector{&view}, call, event).views.at(&view);
}

policy::DatabaseFacts Role::facts_of(const std::vector<const policy::View*>& views, const Call& call,
                                     audit::Event& event) {
  policy::DatabaseFacts facts;
  use(call, event, [&](database::Connection& connection) {
    database::Transaction transaction(connection, {catalog_.limits.query_timeout});
    facts = facts_.facts_for(transaction, views);
  });
  return facts;
}

Selected Role::select(const policy::Statement& statement, const std::vector<policy::Parameter>& parameters,
                      const database::Parameters& values, const Call& call, audit::Event& event,
                      database::Cells cells) {
  const database::Bindings bindings = bindings_of(parameters, values);
  policy::Deadline deadline{.stop = call.stop};
  std::optional<policy::CheckedSelect> checked;
  std::optional<database::Rows> rows;
  use(call, event, [&](database::Connection& connection) {
    deadline.time = database::Clock::now() + catalog_.limits.query_timeout;
    checked.emplace(check(connection, statement, parameters, deadline));
    const auto guards = database::guards_for(*checked, catalog_, call.caller.tenant_in(catalog_.name));
    try {
      database::Transaction transaction(connection, guards);
      database::GuardedSelect guarded(transaction, *checked, bindings, catalog_);
      event.cost = guarded.cost();
      rows = guarded.fetch(types(), cells);
    } catch (database::SqlFailure& failure) {
      blame_the_value(failure, parameters, *checked, deadline);
      blame_the_allowlist(failure, statement, *checked, bindings, facts_, connection, guards);
      throw;
    }
  });
  // Now that PostgreSQL has accepted the statement, and the connection is free.
  std::vector<base::Warning> warnings = checked->warnings();
  std::ranges::move(policy::advise(checked->resolution(), deadline), std::back_inserter(warnings));
  return {std::move(*rows), std::move(warnings), std::make_shared<const policy::CheckedSelect>(std::move(*checked))};
}

policy::Statement judge(const std::string& sql, const policy::Catalog& catalog, const Caller& caller,
                        audit::Event& event) {
  auto tree = std::make_shared<const policy::ParseTree>(sql, catalog.limits.max_sql_bytes);
  event.fingerprint = tree->fingerprint();
  policy::Statement statement(std::move(tree), catalog);
  for (const policy::View* view : statement.views()) event.views.push_back(view->name);
  if (catalog.tenant && caller.tenant_in(catalog.name).empty()) {
    std::string hint = "A query cannot choose its tenant. Tell the administrator";
    // A caller with scopes has a token, which is where its tenant comes from.
    if (!caller.scopes) hint += " that " + catalog.tenant->env + " is unset, empty or an unfilled placeholder";
    throw Error(Code::tenant_required, "No tenant is set for this caller, so no query can run.", hint + '.');
  }
  return statement;
}

database::Bindings bindings_of(const std::vector<policy::Parameter>& parameters, database::Parameters values) {
  database::Bindings bindings{std::move(values)};
  for (const policy::Parameter& parameter : parameters) bindings.types.push_back(parameter.type->id);
  return bindings;
}

database::Target target_of(const policy::Catalog& catalog, const base::Environment& environment) {
  // Where there is another host to try, a silent one gets half the limit. libpq's least is 2 s.
  const auto half = std::chrono::duration_cast<std::chrono::seconds>(catalog.limits.query_timeout / 2);
  return {.url = environment[catalog.connection.url_env],
          .password_command = catalog.connection.password_command,
          .variable = catalog.connection.url_env,
          .needs_url = catalog.connection.needs_url,
          .connect_timeout = catalog.connection.connect_timeout,
          .timeout_per_host = std::clamp(half, std::chrono::seconds(2), std::chrono::seconds(10))};
}

database::Target action_target_of(const policy::Catalog& catalog, const base::Environment& environment) {
  const std::string& variable = catalog.action_connection.url_env;
  database::Target target = target_of(catalog, environment);
  target.url = environment[variable];
  target.variable = variable;
  target.password_command.clear();
  if (base::is_placeholder(target.url)) throw std::runtime_error(base::unfilled(variable));
  // libpq would fall back on its defaults, and so write as some other role.
  if (base::trimmed(target.url).empty()) {
    throw std::runtime_error("actions need " + variable + ", the connection string of their own role");
  }
  return target;
}

}  // namespace service
