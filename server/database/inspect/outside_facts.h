#pragma once

#include "server/database/inspect/topic.h"

namespace database {

// It has one subject, whose facts are policy::OutsideFacts. `allow` must outlive it.
Topic topic_of_outside(const policy::Allowances& allow);

}  // namespace database
