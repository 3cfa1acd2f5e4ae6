#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/names.h"
#include "server/database/connection/connection.h"

namespace admin {

// Custom settings, such as app.tenant_id, each with the keys that are taken from it as JSON.
using SettingsRead = std::map<std::string, std::set<std::string>>;

// Finds the settings that a policy's condition reads, itself or in the functions that it calls, to any depth.
// A function's body is only text, and may be PL/pgSQL, so this searches and does not parse.
class SettingFinder {
 public:
  explicit SettingFinder(database::Connection& connection);

  const SettingsRead& read_by(const std::string& sql);
  // The functions that have been found to read any.
  const std::vector<policy::Name>& readers() const { return readers_; }

 private:
  struct Function {
    std::string schema;
    std::string body;
  };

  SettingsRead read_by_function(const policy::Name& name);

  std::multimap<std::string, Function> functions_;  // By name.
  std::map<std::string, SettingsRead> known_;       // By SQL.
  std::vector<policy::Name> readers_;
};

}  // namespace admin
