#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "server/database/connection/connection.h"
#include "server/demo/private_cluster.h"
#include "tests/support/paths.h"

namespace test {

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& text);

// A file of the project, such as "catalog.yaml".
std::string source_file(const std::string& relative_path);

// Waits up to twenty seconds for `holds` to be true.
bool eventually(const std::function<bool()>& holds);

// A row of any query, as text. NULL reads as empty.
using Cells = std::vector<std::string>;

// These throw database::SqlFailure.
std::vector<Cells> rows(database::Connection& connection, const std::string& query,
                        const database::Parameters& parameters = {});
inline std::string value(database::Connection& connection, const std::string& query) {
  return rows(connection, query).at(0).at(0);
}

// The one PostgreSQL that tests share. Roles are shared too, so a test that changes one makes its own.
demo::PrivateCluster& cluster();

// A database of a test's own: a copy of the demo's, with `script` run in it by the superuser.
class Database {
 public:
  explicit Database(const std::string& script = "");
  ~Database();

  const std::string& name() const { return name_; }
  std::string url(const std::string& role = "agent_ro") const { return cluster().url(name_, role); }
  // A folder for the test's files.
  std::filesystem::path folder() const;

  // These run as the superuser, and throw database::SqlFailure.
  void run(const std::string& script) { owner_->run_script(script); }
  std::vector<Cells> rows(const std::string& query) { return test::rows(*owner_, query); }
  std::string value(const std::string& query) { return rows(query).at(0).at(0); }
  // Whether the query's value soon is `expected`.
  bool comes_to(const std::string& query, const std::string& expected) {
    return eventually([&] { return value(query) == expected; });
  }
  // Whether, soon, exactly so many connections but the superuser's are open.
  bool comes_to_connections(int count) {
    return comes_to(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename <> current_user",
        std::to_string(count));
  }

 private:
  std::string name_;
  std::unique_ptr<database::Connection> owner_;
};

}  // namespace test
