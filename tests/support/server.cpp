#include "tests/support/server.h"

#include <spdlog/spdlog.h>

#include <mutex>

namespace test {

class Server::Recorder final : public audit::Sink {
 public:
  void write(const std::string& event_json) override {
    const std::lock_guard lock(mutex);
    lines.push_back(event_json);
  }

  std::mutex mutex;
  std::vector<std::string> lines;
};

settings::Configuration configuration_from(const std::string& yaml, base::Environment::Variables variables) {
  return settings::load(base::Yaml::parse(yaml, "catalog.yaml"), {".", base::Environment(std::move(variables))});
}

policy::Catalog catalog_from(const std::string& yaml) { return configuration_from(yaml).catalogs.front(); }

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
  settings::Configuration configuration = configuration_from(catalog_yaml);
  configuration.settings.environment.set(configuration.catalogs.front().connection.url_env, url);
  auto recorder = std::make_unique<Recorder>();
  recorder_ = recorder.get();
  service_ = std::make_shared<service::Service>(std::move(configuration), service::Mode(), std::move(recorder));
}

service::Caller Server::caller() const { return {.actor = actor, .tenants = {{catalog().name, tenant}}}; }

Json Server::call(const std::string& tool, const Json& arguments) {
  return Json::parse(service_->call(tool, arguments, {caller()}).json());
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
