#pragma once

#include "server/database/inspect/section.h"

namespace database {

// It has one subject, whose facts are policy::OutsideFacts. `allow` must outlive it.
Section section_of_outside(const policy::Allowances& allow);

}  // namespace database
