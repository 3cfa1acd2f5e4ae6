#pragma once

#include "server/service/database.h"

namespace service {

// If a statement found nothing, adds to its advice what may be why. That can list a column's values, so it is only for
// a statement that the caller chose, and does nothing without free_form_sql. It reads as that caller, in what is left
// of the time limit; if that fails, the advice stays as it was.
void explain_no_rows(Selected& selected, Database& database, const Call& call, audit::Event& event);

}  // namespace service
