#pragma once

#include <vector>

#include "policy/resolve/resolution.h"

namespace policy {

// A caller's statement that has passed the validator, against the views as their rules show them.
struct Original {
  const Statement& statement;
  const Resolution& resolution;
  const Catalog& catalog;
  const DatabaseFacts& database;
  const std::vector<Parameter>& parameters;
  const Deadline& deadline;

  [[noreturn]] void refuse(const Node& at, std::string message, std::string hint) const {
    throw base::Error(base::Code::invalid_query, std::move(message), std::move(hint),
                      statement.tree->position(at.location()));
  }
};

}  // namespace policy
