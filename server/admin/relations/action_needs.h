// What the role for actions must reach, and no more.
#pragma once

#include <optional>

#include "policy/catalog/catalog.h"
#include "server/database/connection/transaction.h"

namespace admin {

// The catalog as that role sees it: just the views that the previews read.
policy::Catalog catalog_of_previews(const policy::Catalog& catalog);

struct ActionFunction {
  std::string signature;
  bool is_callable = false;  // By the role that asks.
  bool is_public = false;
  bool has_open_search_path = false;
};

// The function of the action's name that has its parameters' types, or else the only one that takes so many.
std::optional<ActionFunction> find_function(database::Transaction& transaction, const policy::Action& action);

}  // namespace admin
