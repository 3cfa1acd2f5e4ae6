#pragma once

#include "server/database/inspect/section.h"

namespace database {

// It has one subject, whose facts are policy::OutsideFacts. `allow` must outlive it.
Section section_of_outside(const policy::Allowances& allow);
// Of DatabaseFacts::builtin_callables. Its subject is the server's release.
Section section_of_builtin_callables();

}  // namespace database
