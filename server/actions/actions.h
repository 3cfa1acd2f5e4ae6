#pragma once

#include "server/actions/approval_state.h"
#include "server/audit/sink.h"
#include "server/service/role.h"
#include "server/service/reply.h"

namespace service {

// The only writes: preview, ask, and then apply once, under a role of their own. Thread-safe.
class Actions {
 public:
  // Throws std::runtime_error when the environment lacks what they need.
  Actions(const policy::Catalog& catalog, Role& reader, AuditSink& audit, bool many_actors);

  // `values` ends with the idempotency key. Throws base::Error.
  Reply perform(const policy::Action& action, database::Parameters values, AuditEvent& event);

 private:
  class Attempt;

  const policy::Catalog& catalog_;
  Role& reader_;
  Role writer_;
  AuditSink& audit_;
  ApprovalStates states_;
};

// Throws std::runtime_error if its variable is not set.
database::Target action_target_of(const policy::Catalog& catalog);

base::Error outcome_unknown();

}  // namespace service
