#pragma once

#include "server/actions/approval_state.h"
#include "server/audit/sink.h"
#include "server/service/tools.h"

namespace actions {

// One call of an action, whose values end with the idempotency key. Throws base::Error.
service::Reply attempt(const policy::Action& action, const service::Invocation& given, const ApprovalStates& states,
                       audit::Sink& audit);

}  // namespace actions
