#include "tests/support/client.h"

#include <sstream>

namespace test {
namespace {

std::string written_catalog(const std::filesystem::path& folder, const std::string& yaml) {
  const std::filesystem::path path = folder / "catalog.yaml";
  write_file(path, yaml);
  return path;
}

Program::Options with_url(Program::Options options, const std::string& url) {
  options.environment["DATABASE_URL"] = url;
  return options;
}

}  // namespace

Client::Client(const std::filesystem::path& folder, const std::string& url, const std::string& catalog_yaml,
               Options options)
    : Program({"--catalog", written_catalog(folder, catalog_yaml)}, with_url(std::move(options), url)) {
  initialize();
}

void Client::cancel(int id) const {
  write(Json{{"jsonrpc", "2.0"}, {"method", "notifications/cancelled"}, {"params", {{"requestId", id}}}}.dump() + '\n');
}

bool Client::comes_to_log(const std::string& text) {
  return eventually([&] { return mentions(log(), text); });
}

std::vector<Json> Client::audit_events(std::size_t count) {
  std::vector<Json> events;
  eventually([&] {
    events.clear();
    std::istringstream lines(log());
    for (std::string line; std::getline(lines, line) && !lines.eof();) {
      if (line.starts_with('{')) events.push_back(Json::parse(line));
    }
    return events.size() >= count;
  });
  return events;
}

}  // namespace test
