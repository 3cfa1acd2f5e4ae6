// A port to another operating system adds a folder to base/os and a part to child_process.cpp, and nothing else.

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/database.h"

namespace system_headers_test {

namespace fs = std::filesystem;

namespace {

// By what is allowed, so that a header that nobody thought of counts as the system's.
bool is_portable(std::string_view header) {
  constexpr std::string_view libraries[] = {"CLI/",      "boost/",   "curl/",      "fmt/",         "libpq-fe.h",
                                            "nlohmann/", "openssl/", "pg_query",   "pqxx/",        "rapidjson/",
                                            "spdlog/",   "utf8cpp/", "utf8proc.h", "libstemmer.h", "yaml-cpp/"};
  const bool is_standard = header.find_first_of("./") == std::string_view::npos;
  if (is_standard) return header != "csignal";
  return std::ranges::any_of(libraries, [&](std::string_view start) { return header.starts_with(start); });
}

std::vector<std::string> system_headers_in(const fs::path& file) {
  constexpr std::string_view start = "#include <";
  std::vector<std::string> headers;
  std::istringstream lines(test::read_file(file));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(start)) continue;
    std::string header = line.substr(start.size(), line.find('>') - start.size());
    if (!is_portable(header)) headers.push_back(std::move(header));
  }
  return headers;
}

}  // namespace

TEST_CASE("only base/os includes the system's headers") {
  const fs::path root = test::source_folder;
  std::size_t found_in_os = 0;
  for (const char* folder : {"base", "policy", "protocol", "server"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      const fs::path& file = entry.path();
      CAPTURE(file);
      if (file.parent_path().parent_path() == root / "base" / "os" || file == root / "base/os/child_process.cpp") {
        found_in_os += system_headers_in(file).size();
      } else if (file.extension() == ".cpp" || file.extension() == ".h") {
        const std::vector<std::string> headers = system_headers_in(file);
        CAPTURE(headers);
        CHECK(headers.empty());
      }
    }
  }
  CHECK(found_in_os > 0);
}

}  // namespace system_headers_test
