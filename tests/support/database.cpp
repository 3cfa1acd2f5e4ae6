#include "tests/support/database.h"

#include <fstream>
#include <sstream>
#include <thread>

#include "server/database/connection/connect.h"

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
