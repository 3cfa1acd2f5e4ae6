#pragma once

#include <optional>

#include "server/service/tools.h"

namespace service {

// query_metrics, if some database has metrics.
std::optional<Tool> metrics_tool(std::deque<Database>& databases);

}  // namespace service
