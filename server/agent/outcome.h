#pragma once

#include <cstddef>
#include <string>

#include "server/service/reply.h"

namespace agent {

// A call and what came of it.
struct Outcome {
  service::Reply reply;
  std::string sql;
  bool reply_has_sql = false;
  std::string tool;       // Unless the model wrote the SQL itself.
  std::string arguments;  // That tool's, as JSON. A named query's are the SQL's parameters.
  std::string database;   // Empty unless there are several.
  std::size_t step = 0;   // The model's reply that made the call, from 1.
  std::size_t rows_read = 0;
  bool is_replaced = false;
};

}  // namespace agent
