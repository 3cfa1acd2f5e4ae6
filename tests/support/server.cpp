#include "tests/support/server.h"

#include <spdlog/spdlog.h>

#include <mutex>

#include "policy/load/catalog_file.h"

namespace test {

class Server::Recorder final : public service::AuditSink {
 public:
  void write(const std::string& event_json) override {
    const std::lock_guard lock(mutex);
    lines.push_back(event_json);
  }

  std::mutex mutex;
  std::vector<std::string> lines;
};

policy::Catalog catalog_from(const std::string& yaml) {
  return policy::load_catalog(base::Yaml::parse(yaml, "catalog.yaml"), ".");
}

std::string catalog_problem(const std::string& yaml) {
  try {
    catalog_from(yaml);
  } catch (const base::FileError& error) {
    return error.what();
  }
  return {};
}

Server::Server(const std::string& url, const std::string& catalog_yaml) {
  spdlog::set_level(spdlog::level::off);
  policy::Catalog catalog = catalog_from(catalog_yaml);
  setenv(catalog.connection.url_env.c_str(), url.c_str(), 1);
  auto recorder = std::make_unique<Recorder>();
  recorder_ = recorder.get();
  service_ = std::make_shared<service::Service>(std::move(catalog), std::move(recorder));
}

Json Server::call(const std::string& tool, const Json& arguments) {
  service::Caller now = caller;
  now.received = std::chrono::steady_clock::now();
  return Json::parse(service_->call(tool, arguments, now).json);
}

Json Server::value(const std::string& sql) {
  Json result = select(sql);
  if (!result.contains("rows") || result["rows"].empty()) return result;
  return result["rows"][0].at(result["columns"][0]["name"].get<std::string>());
}

std::string Server::warnings(const std::string& sql) {
  const Json result = select(sql);
  if (result["status"] != "ok") return result.dump();
  std::string codes;
  for (const Json& warning : result.value("warnings", Json::array()))
    codes += (codes.empty() ? "" : " ") + warning["code"].get<std::string>();
  return codes;
}

std::vector<Json> Server::audit_events() const {
  const std::lock_guard lock(recorder_->mutex);
  std::vector<Json> events;
  for (const std::string& line : recorder_->lines) events.push_back(Json::parse(line));
  return events;
}

}  // namespace test
