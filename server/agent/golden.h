#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "server/agent/table.h"

namespace agent {

// It has a reference query, known rows or both; or it must be refused.
struct GoldenQuestion {
  std::string question;
  std::string sql;
  std::optional<std::vector<Row>> rows;
  bool refused = false;
  std::string database;  // On which `sql` runs; empty for the default.
};

// Throws base::FileError.
std::vector<GoldenQuestion> read_golden(const base::Yaml& file);

}  // namespace agent
