#pragma once

#include <string>

#include "server/admin/check/check.h"

namespace cli {

std::string report_as_json(const admin::Report& report);

// Of many findings with one code, only the first few are given in full.
std::string report_as_text(const admin::Report& report);

}  // namespace cli
