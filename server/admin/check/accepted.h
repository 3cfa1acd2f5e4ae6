#pragma once

#include "server/admin/check/check.h"

namespace admin {

// Moves the findings that the catalog accepts out of the report's findings, and warns of an entry that matches none.
void set_accepted_apart(const policy::Catalog& catalog, Report& report);

}  // namespace admin
