#pragma once

#include <functional>
#include <string>

#include "base/environment.h"
#include "policy/catalog/names.h"
#include "server/database/connection/pool.h"

namespace audit {

// A bare name is in `public`, so that the writer and every reader mean the same table.
policy::Name qualified_table(policy::Name table);

// The table of sql/audit_events.sql. Thread-safe. Its methods throw std::runtime_error, worded for an administrator.
class Table {
 public:
  struct Selection {
    std::string since;  // As events spell their time; empty for no bound.
    std::string until;
    std::string containing = "{}";  // A JSON object.
  };

  Table(const policy::Name& table, const std::string& url_env, const base::Environment& environment,
        std::size_t pool_size);

  // Returns once the row is committed.
  void insert(std::string event_json);

  // Oldest first, until `visit` returns false. No transaction is open while `visit` runs.
  void read(const Selection& selection, const std::function<bool(const std::string& event_json)>& visit);

 private:
  void use(database::Clock::duration time_limit, const char* if_denied,
           const std::function<void(database::Connection&)>& work);

  const std::string name_;
  const std::string url_env_;
  const std::string url_;
  database::Pool pool_;
};

}  // namespace audit
