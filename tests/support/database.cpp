#include "tests/support/database.h"

#include <libpq-fe.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"

namespace test {

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void write_file(const std::filesystem::path& path, const std::string& text) { std::ofstream(path) << text; }

std::string source_file(const std::string& relative_path) {
  return read_file(std::filesystem::path(test::source_folder) / relative_path);
}

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::vector<Cells> rows(database::Connection& connection, const std::string& query,
                        const database::Parameters& parameters) {
  connection.end_pipeline();
  const database::Result result(PQexecParams(connection.handle(), query.c_str(), static_cast<int>(parameters.size()),
                                             nullptr, database::pointers_to(parameters).data(), nullptr, nullptr, 0),
                                PQclear);
  if (const ExecStatusType status = PQresultStatus(result.get());
      status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
    const char* state = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    throw database::SqlFailure(state != nullptr ? state : database::connection_lost,
                               PQerrorMessage(connection.handle()));
  }
  std::vector<Cells> all;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    Cells& cells = all.emplace_back();
    for (int column = 0; column < PQnfields(result.get()); ++column)
      cells.emplace_back(PQgetvalue(result.get(), row, column));
  }
  return all;
}

demo::PrivateCluster& cluster() {
  static demo::PrivateCluster shared;
  [[maybe_unused]] static const bool is_loaded = [] {
    database::connect({shared.url()})->run_script("CREATE DATABASE demo");
    database::connect({shared.url("demo")})
        ->run_script(source_file("sql/demo_shop.sql") + source_file("sql/demo_records.sql"));
    return true;
  }();
  return shared;
}

Database::Database(const std::string& script) {
  static int count = 0;
  name_ = "test_" + std::to_string(++count);
  database::connect({cluster().url()})->run_script("CREATE DATABASE " + name_ + " TEMPLATE demo STRATEGY file_copy");
  owner_ = database::connect({url("postgres")});
  if (!script.empty()) run(script);
}

Database::~Database() {
  owner_.reset();
  database::connect({cluster().url()})->run_script("DROP DATABASE " + name_ + " WITH (FORCE)");
}

std::filesystem::path Database::folder() const {
  std::filesystem::path path = cluster().folder() / name_;
  create_directory(path);
  return path;
}

}  // namespace test
