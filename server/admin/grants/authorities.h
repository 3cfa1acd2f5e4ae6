#pragma once

#include <map>
#include <set>

#include "server/admin/grants/script.h"
#include "server/admin/relations/relations.h"
#include "server/database/connection/transaction.h"

namespace admin {

// Asks the database who may give a role what. The role need not exist yet.
class Authorities {
 public:
  struct Object {
    Authority authority;
    bool is_held = false;          // The role has the privilege already, perhaps through PUBLIC.
    bool is_held_in_part = false;  // It may read only some columns.
  };

  Authorities(database::Transaction& transaction, std::string role_name)
      : transaction_(transaction), role_name_(std::move(role_name)) {}

  Authority over_the_role() const;
  Authority over_the_ledger(const policy::Name& ledger) const;

  // For CONNECT, USAGE, SELECT and EXECUTE. What does not exist is left out.
  Object over_the_database(const std::string& name) const;
  std::map<std::string, Object> over_schemas(const std::set<std::string>& names) const;
  std::map<Id, Object> over_relations(const Relations& relations) const;
  std::map<std::string, Object> over_functions(const std::set<std::string>& signatures) const;

 private:
  struct Kind;
  // For each object, what finds it here, and the name by which the printed SQL tests for it.
  using Spellings = std::map<std::string, std::string>;

  std::map<std::string, Object> over(const Kind& kind, const Spellings& objects) const;

  database::Transaction& transaction_;
  std::string role_name_;
};

}  // namespace admin
