// The result of list_views, as compact JSON within the response limit.
#pragma once

#include <string>
#include <vector>

#include "server/service/database.h"

namespace service {

struct ListRequest {
  std::string search;
  std::string cursor;
  bool with_columns = false;
  bool with_databases = false;
  bool may_describe = true;  // If not, a search reads only the catalog, and names no column.
};

// Only a search or a list of columns asks the databases.
std::string list_views(const std::vector<Database*>& databases, const ListRequest& request, const Call& call,
                       audit::Event& event);

}  // namespace service
