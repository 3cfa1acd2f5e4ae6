#include "server/service/role.h"

#include <span>

#include "base/placeholder.h"
#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/validate/pattern_values.h"
#include "server/database/connection/failure.h"
#include "server/service/failures.h"

namespace service {

using base::Code;
using base::Error;

namespace {

// For the time that PostgreSQL works. It gives up soon, so that it never holds the connection for long.
std::optional<std::vector<base::Warning>> quick_advice(const policy::CheckedSelect& select) {
  constexpr std::chrono::milliseconds limit{1};
  std::vector<base::Warning> advice = policy::advise(select.bound(), {.time = database::Clock::now() + limit});
  if (std::ranges::count(advice, base::WarningCode::advice_incomplete, &base::Warning::code) > 0) return std::nullopt;
  return advice;
}

}  // namespace

// One statement on its way to the database, over all attempts.
struct Role::Request {
  const policy::Statement& statement;
  const std::vector<policy::Parameter>& parameters;
  const database::Bindings bindings;
  const Call& call;
  audit::Event& event;
  policy::Deadline deadline{.stop = call.stop};
  std::optional<database::Moment> doubted_at;  // When the facts that were held proved wrong.
  bool had_unexpected_columns = false;
  std::shared_ptr<const policy::CheckedSelect> checked;
};

Role::Role(const policy::Catalog& catalog, database::Target target, const Sharing& sharing)
    : catalog_(catalog),
      threads_(sharing.threads),
      facts_(catalog),
      pool_(std::move(target), catalog.connection.pool_size, catalog.connection.idle_timeout) {
  if (sharing.many_actors) {
    fair_share_ = std::make_shared<FairShare>(std::max<std::size_t>(catalog.connection.pool_size - 1, 1));
  }
}

// The wait for a first connection has a time limit of its own, and so has connecting.
void Role::use(const Call& call, audit::Event& event, const std::function<void(database::Connection&)>& work) {
  std::optional<CallSlots::Slot> thread;
  if (threads_ != nullptr && !thread.emplace(*threads_, call.caller.actor).is_granted()) {
    throw Error(Code::busy, "Too many calls are waiting for this database.", "Try again in a few seconds.");
  }
  constexpr database::Clock::duration least_wait = std::chrono::seconds(1);
  const database::Clock::duration limit = catalog_.limits.query_timeout;
  const auto deadline = std::min(call.deadline, call.work_ends_at.value_or(call.deadline));
  if (call.work_ends_at && database::Clock::now() >= deadline) throw database::timed_out();
  database::Pool::Request request{
      .wait_until = call.work_ends_at ? deadline : std::min(call.received + std::max(limit, least_wait), deadline),
      .time_limit = std::min(limit, call.deadline - call.received),
      .stop = call.stop,
      .waited = &event.pool_wait,
      .deadline = call.deadline};
  if (fair_share_) request.share = std::make_shared<FairShare::Turn>(fair_share_, call.caller.actor, request);
  const bool is_first = !call.work_ends_at;
  pool_.use(request, [&](database::Connection& connection) {
    // The pool comes here again if a connection proves to have died in it, which took none of the call's time.
    if (is_first) call.work_ends_at = connection.deadline();
    connection.set_deadline(std::min(connection.deadline(), *call.work_ends_at));
    work(connection);
  });
}

policy::CheckedSelect Role::check(database::Connection& connection, const policy::Statement& statement,
                                  const std::vector<policy::Parameter>& parameters, const policy::Deadline& deadline) {
  database::Transaction transaction(connection, {catalog_.limits.query_timeout});
  return check_with(facts_.read_for(transaction, statement), statement, parameters, deadline);
}

policy::CheckedSelect Role::check_with(const database::Known& known, const policy::Statement& statement,
                                       const std::vector<policy::Parameter>& parameters,
                                       const policy::Deadline& deadline) const {
  if (known.role_bypasses_row_security) {
    throw Error(Code::unsafe_setup, "This server's database role bypasses row-level security, so no query can run.",
                "An administrator must give it a role that is no superuser and lacks BYPASSRLS.");
  }
  return {statement, catalog_, known.facts, parameters, deadline};
}

std::shared_ptr<const policy::ViewFacts> Role::facts_of(const policy::View& view, const Call& call,
                                                        audit::Event& event) {
  return facts_of(std::vector{&view}, call, event).views.at(&view);
}

std::shared_ptr<const policy::ViewFacts> Role::facts_if_served(const policy::View& view, const Call& call,
                                                               audit::Event& event) {
  const policy::Statement statement(
      std::make_shared<policy::ParseTree>("SELECT FROM " + view.name, policy::longest_parsable_sql), catalog_);
  std::shared_ptr<const policy::ViewFacts> facts;
  use(call, event, [&](database::Connection& connection) {
    database::Transaction transaction(connection, {catalog_.limits.query_timeout});
    const database::Known known = facts_.read_for(transaction, statement);
    try {
      check_with(known, statement, {}, {});
      facts = known.facts.views.at(&view);
    } catch (const Error&) {
      facts = nullptr;
    }
  });
  return facts;
}

policy::DatabaseFacts Role::facts_of(const std::vector<const policy::View*>& views, const Call& call,
                                     audit::Event& event, database::Moment oldest) {
  policy::DatabaseFacts facts;
  use(call, event, [&](database::Connection& connection) {
    database::Transaction transaction(connection, {catalog_.limits.query_timeout});
    facts = facts_.facts_for(transaction, views, oldest);
  });
  return facts;
}

policy::DatabaseFacts Role::facts_to_search(const std::vector<const policy::View*>& views, const Call& call,
                                            audit::Event& event) {
  // Bounds the memory for one answer. What was read is kept, so a search that runs out of time helps the next.
  constexpr std::size_t batch_size = 250;
  if (views.size() <= batch_size) return facts_of(views, call, event);
  policy::DatabaseFacts facts;
  use(call, event, [&](database::Connection& connection) {
    database::Transaction transaction(connection, {catalog_.limits.query_timeout});
    const database::Moment oldest = facts_.unchanged_since(transaction);
    for (std::size_t first = 0; first < views.size(); first += batch_size) {
      const auto batch = std::span(views).subspan(first, std::min(batch_size, views.size() - first));
      facts.views.merge(facts_.facts_for(transaction, std::vector(batch.begin(), batch.end()), oldest).views);
    }
  });
  return facts;
}

Selected Role::select(const policy::Statement& statement, const std::vector<policy::Parameter>& parameters,
                      const database::Parameters& values, const Call& call, audit::Event& event,
                      database::Cells cells) {
  policy::refuse_unfinished_patterns(statement, parameters, values);
  Request request{statement, parameters, bindings_of(parameters, values), call, event};
  std::optional<database::Rows> rows;
  std::optional<base::Warning> staleness;
  std::optional<std::vector<base::Warning>> advice;
  check_and_send(request, [&](database::GuardedSelect& guarded, database::Strategy strategy) {
    advice.reset();
    guarded.while_waiting([&] {
      if (event.fingerprint.valid()) event.fingerprint.wait();
      if (!advice) advice = quick_advice(*request.checked);
    });
    rows = guarded.fetch(types(), cells, strategy);
    staleness = guarded.staleness();
  });
  if (!advice) advice = policy::advise(request.checked->bound(), request.deadline);
  std::vector<base::Warning> warnings = request.checked->warnings();
  if (staleness) warnings.push_back(*staleness);
  base::append(warnings, *advice);
  return {std::move(*rows), std::move(warnings), request.checked};
}

std::optional<Planned> Role::plan(const policy::Statement& statement, const Call& call, audit::Event& event) {
  const std::vector<policy::Parameter> no_parameters;
  Request request{statement, no_parameters, {}, call, event};
  std::optional<std::string> json;
  check_and_send(request, [&](database::GuardedSelect& guarded, database::Strategy) { json = guarded.explain(); });
  return json ? std::optional(Planned{std::move(*json), request.checked}) : std::nullopt;
}

// A statement is sent again as often as the schema changes under it, within its deadline. Its columns can be other
// than expected only once, since the second attempt asks for them first.
void Role::check_and_send(Request& request, const Send& send) {
  const auto work = [&](database::Connection& connection) {
    while (true) {
      try {
        return attempt(request, connection, send);
      } catch (const database::FactsChanged&) {
        request.doubted_at = database::Clock::now();
      }
    }
  };
  try {
    try {
      use(request.call, request.event, work);
    } catch (const database::UnexpectedColumns&) {
      request.doubted_at = database::Clock::now();
      request.had_unexpected_columns = true;
      use(request.call, request.event, work);
    }
  } catch (Error& error) {
    if (request.checked) suit_the_hint(error, *request.checked);
    throw;
  }
}

void Role::attempt(Request& request, database::Connection& connection, const Send& send) {
  request.deadline.time = connection.deadline();
  const database::Known known = check_with_held_facts(request, connection);
  const policy::CheckedSelect& checked = *request.checked;
  auto guards = database::guards_for(checked, catalog_, request.call.caller.tenant_in(catalog_.name));
  guards.may_pin_session = true;
  try {
    database::Transaction transaction(connection, guards);
    database::GuardedSelect guarded(transaction, checked, request.bindings, catalog_, known);
    guarded.report_cost_to(request.event.cost);
    send(guarded, request.had_unexpected_columns ? database::Strategy::stepwise : guarded.quickest_strategy());
  } catch (const database::CostExceeded&) {
    if (!checked.has_secret_estimates()) throw;
    request.event.withholds_cost = true;
    throw database::CostExceeded(std::nullopt, catalog_.limits.max_cost);
  } catch (database::SqlFailure& failure) {
    blame_the_value(failure, request.parameters, checked, request.deadline);
    blame_the_allowlist(failure, request.statement, checked, request.bindings, facts_, connection, guards);
    throw;
  }
}

// Old facts are good enough to accept a statement, since their proof goes ahead of it. They never refuse one.
database::Known Role::check_with_held_facts(Request& request, database::Connection& connection) {
  const auto check = [&](const database::Known& known) {
    request.checked = std::make_shared<const policy::CheckedSelect>(
        check_with(known, request.statement, request.parameters, request.deadline));
  };
  if (auto held = request.doubted_at ? std::nullopt : facts_.held_for(request.statement, connection)) {
    try {
      check(*held);
      return std::move(*held);
    } catch (const Error&) {
      if (held->proof.is_empty()) throw;
    }
  }
  database::Transaction transaction(connection, {catalog_.limits.query_timeout});
  database::Known read =
      facts_.read_for(transaction, request.statement, request.doubted_at.value_or(database::oldest_trusted()));
  check(read);
  return read;
}

policy::Statement judge(const std::string& sql, const policy::Catalog& catalog, const Caller& caller,
                        audit::Event& event) {
  auto tree = std::make_shared<const policy::ParseTree>(sql, catalog.limits.max_sql_bytes);
  event.fingerprint = std::async(std::launch::deferred, [tree] { return tree->fingerprint(); });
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
          .timeout_per_host = std::clamp(half, std::chrono::seconds(2), std::chrono::seconds(10)),
          .environment = environment};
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
