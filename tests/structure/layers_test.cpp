// Dependencies point one way: cli → api → agent → service → database → policy, cli → admin → service, api → protocol.

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/database.h"

namespace fs = std::filesystem;

namespace {

const std::map<std::string, std::set<std::string>> rests_on{
    {"policy", {}},
    {"protocol", {}},
    {"server/database", {"policy"}},
    {"server/service", {"server/database"}},
    {"server/agent", {"server/service", "embedded"}},
    {"server/api", {"server/agent", "protocol"}},
    {"server/admin", {"server/service", "embedded"}},
    {"server/cli", {"server/api", "server/admin", "embedded"}},
};

const std::map<std::string, std::string> only_user_of{
    {"libpq", "server/database"}, {"pqxx/", "server/database"}, {"pg_query", "policy"}, {"CLI/", "server/cli"}};

bool may_include(const std::string& layer, const std::string& other) {
  if (layer == other) return true;
  return rests_on.contains(layer) &&
         std::ranges::any_of(rests_on.at(layer), [&](const std::string& below) { return may_include(below, other); });
}

void check_includes(const fs::path& file) {
  const std::string layer = file.parent_path().lexically_relative(SOURCE_DIR);
  CAPTURE(file);
  REQUIRE(rests_on.contains(layer));
  std::istringstream lines(test::read_file(file));
  for (std::string line; std::getline(lines, line);) {
    CAPTURE(line);
    if (const std::string start = "#include \""; line.starts_with(start)) {
      CHECK(may_include(layer, line.substr(start.size(), line.rfind('/') - start.size())));
    }
    for (const auto& library : only_user_of) {
      if (line.starts_with("#include <" + library.first)) CHECK(layer == library.second);
    }
  }
}

}  // namespace

TEST_CASE("each layer includes only what lies below it") {
  for (const char* folder : {"policy", "protocol", "server"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(SOURCE_DIR) / folder)) {
      const fs::path& file = entry.path();
      if (file.extension() == ".cpp" || file.extension() == ".h") check_includes(file);
    }
  }
}
