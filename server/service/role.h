#pragma once

#include <functional>
#include <optional>

#include "base/environment.h"
#include "policy/rewrite/checked_select.h"
#include "server/audit/event.h"
#include "server/database/connection/pool.h"
#include "server/database/execute/guarded_select.h"
#include "server/database/inspect/schema_cache.h"
#include "server/service/call.h"
#include "server/service/call_slots.h"
#include "server/service/fair_share.h"
#include "server/service/read_ahead.h"

namespace service {

struct Planned {
  std::string json;
  std::shared_ptr<const policy::CheckedSelect> checked;
};

struct Selected {
  database::Rows rows;
  std::vector<base::Warning> advice;
  std::shared_ptr<const policy::CheckedSelect> checked;  // What was run. It points into the statement.
};

// How callers share a database's connections and the server's threads.
struct Sharing {
  bool many_actors = false;      // Then each actor leaves one connection to the others.
  CallSlots* threads = nullptr;  // If set, bounds the calls that wait for a connection or use one.
};

// One database role: its connections, and what is known of the catalog's views as it sees them. Thread-safe.
class Role {
 public:
  Role(const policy::Catalog& catalog, database::Target target, const Sharing& sharing = {});

  // Lends a connection for what is left of the call's time limit, and notes the wait in `event`.
  void use(const Call& call, audit::Event& event, const std::function<void(database::Connection&)>& work);

  // The second half of validation, which needs the database.
  policy::CheckedSelect check(database::Connection& connection, const policy::Statement& statement,
                              const std::vector<policy::Parameter>& parameters, const policy::Deadline& deadline = {});
  std::shared_ptr<const policy::ViewFacts> facts_of(const policy::View& view, const Call& call, audit::Event& event);
  // Null if a SELECT on it would be refused.
  std::shared_ptr<const policy::ViewFacts> facts_if_served(const policy::View& view, const Call& call,
                                                           audit::Event& event);
  policy::DatabaseFacts facts_of(const std::vector<const policy::View*>& views, const Call& call, audit::Event& event,
                                 database::Moment oldest = database::oldest_trusted());
  // For thousands of views. Their sizes and indexes may be old.
  policy::DatabaseFacts facts_to_search(const std::vector<const policy::View*>& views, const Call& call,
                                        audit::Event& event);

  // Checks a statement and runs it, in a transaction that only reads. COST_EXCEEDED is a database::CostExceeded.
  Selected select(const policy::Statement& statement, const std::vector<policy::Parameter>& parameters,
                  const database::Parameters& values, const Call& call, audit::Event& event,
                  database::Cells cells = database::Cells::clipped);

  // Checks it likewise, but only plans it, and gives PostgreSQL's EXPLAIN (FORMAT JSON, VERBOSE). That names what is
  // hidden, so it is not for a caller to see. Nothing if even its estimates are secret.
  std::optional<Planned> plan(const policy::Statement& statement, const Call& call, audit::Event& event);

  ReadAhead& read_ahead() { return read_ahead_; }
  database::TypeCache& types() { return facts_.types(); }
  database::Pool::Usage usage() const { return pool_.usage(); }

 private:
  struct Request;
  using Send = std::function<void(database::GuardedSelect&, database::Strategy)>;

  void check_and_send(Request& request, const Send& send);
  void attempt(Request& request, database::Connection& connection, const Send& send);
  database::Known check_with_held_facts(Request& request, database::Connection& connection);
  policy::CheckedSelect check_with(const database::Known& known, const policy::Statement& statement,
                                   const std::vector<policy::Parameter>& parameters,
                                   const policy::Deadline& deadline) const;

  const policy::Catalog& catalog_;
  CallSlots* const threads_;
  database::SchemaCache facts_;
  database::Pool pool_;
  std::shared_ptr<FairShare> fair_share_;
  ReadAhead read_ahead_{catalog_, pool_, facts_};
};

// The first half of validation. Notes the fingerprint and the views in `event`, and requires the caller's tenant.
policy::Statement judge(const std::string& sql, const policy::Catalog& catalog, const Caller& caller,
                        audit::Event& event);

database::Bindings bindings_of(const std::vector<policy::Parameter>& parameters, database::Parameters values);

// Where the role that reads connects, and the role for actions. The second throws std::runtime_error if its variable
// is not set, or not filled in.
database::Target target_of(const policy::Catalog& catalog, const base::Environment& environment);
database::Target action_target_of(const policy::Catalog& catalog, const base::Environment& environment);

}  // namespace service
