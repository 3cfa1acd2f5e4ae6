// Sections whose one subject is the role.
#pragma once

#include "server/database/inspect/section.h"

namespace database {

// A bool: whether it is a superuser, or has BYPASSRLS.
Section section_of_bypassing();

// A std::vector of the schemas that it searches in a session of its own, but for pg_catalog and pg_temp.
Section section_of_role_path();
// The value of each custom setting that is its subject.
Section section_of_settings();

}  // namespace database
