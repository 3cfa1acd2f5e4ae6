// Dependencies point one way.

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/database.h"

namespace layers_test {

namespace fs = std::filesystem;

namespace {

const std::map<std::string, std::set<std::string>> rests_on{
    {"base", {}},
    {"policy/catalog", {"base"}},
    {"policy/builtins", {"policy/catalog"}},
    {"policy/parse", {"policy/builtins"}},
    {"policy/lineage", {"policy/parse"}},
    {"policy/schema", {"policy/lineage"}},
    {"policy/resolve", {"policy/schema"}},
    {"policy/bind", {"policy/resolve"}},
    {"policy/validate", {"policy/bind"}},
    {"policy/rewrite", {"policy/validate"}},
    {"policy/secrecy", {"policy/rewrite"}},
    {"policy/advice", {"policy/rewrite"}},
    {"policy/metrics", {"policy/bind"}},
    {"policy/load", {"policy/metrics", "policy/rewrite"}},
    {"protocol", {"base"}},
    {"server/database", {"policy/secrecy", "policy/advice", "policy/load"}},
    {"server/settings", {"policy/load"}},
    {"server/audit", {"server/database", "server/settings"}},
    {"server/service", {"server/audit"}},
    {"server/actions", {"server/service"}},
    {"server/agent", {"server/service", "embedded"}},
    {"server/api", {"server/agent", "server/actions", "protocol"}},
    {"server/admin", {"server/actions", "embedded"}},
    {"server/demo", {"server/admin"}},
    {"server/cli", {"server/api", "server/demo"}},
};

const std::map<std::string, std::set<std::string>> only_users_of{{"libpq", {"server/database", "server/demo"}},
                                                                 {"pqxx/", {"server/database"}},
                                                                 {"pg_query", {"policy/parse", "policy/metrics"}},
                                                                 {"spdlog/", {"base", "server/audit", "server/cli"}},
                                                                 {"CLI/", {"server/cli"}}};

std::string layer_of(const std::string& path) {
  const std::size_t slash = path.find('/');
  return path.substr(0, path.starts_with("server/") || path.starts_with("policy/") ? path.find('/', slash + 1) : slash);
}

bool may_include(const std::string& layer, const std::string& other) {
  if (layer == other) return true;
  return rests_on.contains(layer) &&
         std::ranges::any_of(rests_on.at(layer), [&](const std::string& below) { return may_include(below, other); });
}

void check_includes(const fs::path& file) {
  const std::string layer = layer_of(file.lexically_relative(test::source_folder));
  CAPTURE(file);
  REQUIRE(rests_on.contains(layer));
  std::istringstream lines(test::read_file(file));
  for (std::string line; std::getline(lines, line);) {
    CAPTURE(line);
    if (const std::string start = "#include \""; line.starts_with(start)) {
      CHECK(may_include(layer, layer_of(line.substr(start.size()))));
    }
    for (const auto& library : only_users_of) {
      if (line.starts_with("#include <" + library.first)) CHECK(library.second.contains(layer));
    }
  }
}

}  // namespace

TEST_CASE("each layer includes only what lies below it") {
  for (const char* folder : {"base", "policy", "protocol", "server"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(test::source_folder) / folder)) {
      const fs::path& file = entry.path();
      if (file.extension() == ".cpp" || file.extension() == ".h") check_includes(file);
    }
  }
}

}  // namespace layers_test
