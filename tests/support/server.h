#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "server/service/service.h"
#include "tests/support/database.h"

namespace test {

using Json = nlohmann::json;

settings::Configuration configuration_from(const std::string& yaml, base::Environment::Variables variables = {});
policy::Catalog catalog_from(const std::string& yaml);
// Why it does not load; empty if it does.
std::string catalog_problem(const std::string& yaml);

// The whole pipeline in this process, on a real database, as tenant 1.
class Server {
 public:
  explicit Server(const std::string& url, const std::string& catalog_yaml = source_file("catalog.yaml"));

  // The result object or the error object.
  Json call(const std::string& tool, const Json& arguments = Json::object());
  Json select(const std::string& sql) { return call("run_select", {{"sql", sql}}); }
  // "ok", or the error's code.
  std::string outcome(const std::string& sql) { return select(sql).value("error", "ok"); }
  // The first column of the first row; the error object if there is none.
  Json value(const std::string& sql);
  // The codes of a successful statement's warnings, with spaces between; else the error object.
  std::string warnings(const std::string& sql);

  std::vector<Json> audit_events() const;
  service::Service& service() { return *service_; }
  const policy::Catalog& catalog() const { return service_->databases().front().catalog(); }
  service::Caller caller() const;

  std::string actor = "tester";
  std::string tenant = "1";

 private:
  class Recorder;

  Recorder* recorder_;
  std::shared_ptr<service::Service> service_;
};

inline bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace test
