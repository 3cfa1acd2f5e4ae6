#pragma once

#include <memory>
#include <string>
#include <vector>
#include "server/database/connection/connection.h"

namespace database {

// libpqxx over a connection that libpq has opened, alike in its releases 6 and 7. It closes the connection.
class PqxxConnection {
 public:
  explicit PqxxConnection(pg_conn* handle);
  ~PqxxConnection();

  // Both throw SqlFailure.
  std::vector<Row> query(const std::string& sql, const Parameters& parameters);
  void run_script(const std::string& sql);

 private:
  struct Adopted;

  std::unique_ptr<Adopted> adopted_;
};

}  // namespace database
