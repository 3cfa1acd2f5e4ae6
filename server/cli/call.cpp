#include <iostream>

#include "policy/text.h"
#include "server/cli/deployment.h"
#include "server/cli/log.h"
#include "server/cli/terminal.h"
#include "server/service/json.h"
#include "server/service/service.h"

namespace cli {
namespace {

using service::Json;

std::string cell_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "NULL" : service::compact(value);
}

void print_rows(const Json& result) {
  std::vector<std::vector<std::string>> table(1);
  for (const Json& column : result["columns"]) table[0].push_back(column["name"]);
  for (const Json& row : result["rows"]) {
    table.emplace_back();
    for (const Json& value : row) table.back().push_back(cell_of(value));
  }
  print_table(std::cout, std::move(table));
  std::cout << '(' << result["row_count"] << (result["row_count"] == 1 ? " row)\n" : " rows)\n");
}

void print_objects(const Json& objects) {
  Json keys = Json::object();
  for (const Json& object : objects) keys.update(object);
  std::vector<std::vector<std::string>> table(objects.size() + 1);
  for (const auto& key : keys.items()) {
    table[0].push_back(key.key());
    for (std::size_t i = 0; i < objects.size(); ++i)
      table[i + 1].push_back(cell_of(objects[i].value(key.key(), Json(""))));
  }
  print_table(std::cout, std::move(table));
}

void print_result(const Json& result) {
  if (result.contains("rows")) print_rows(result);
  for (const auto& field : result.items()) {
    if (field.key() == "warnings") {
      for (const Json& warning : field.value())
        std::cout << cell_of(warning["code"]) << ": " << printable(cell_of(warning["message"])) << '\n';
    } else if (field.key() == "status" || result.contains("rows")) {
      continue;
    } else if (field.value().is_array() && !field.value().empty() && field.value()[0].is_object()) {
      std::cout << '\n';
      print_objects(field.value());
    } else {
      (result["status"] == "ok" ? std::cout : std::cerr)
          << field.key() << ": " << printable(cell_of(field.value())) << '\n';
    }
  }
}

ExitStatus call_tool(const Options& options, const std::string& tool, const nlohmann::json& arguments) {
  policy::Catalog catalog = load_catalog(options);
  Deployment deployment(options, catalog);
  auto audit = service::audit_sink_for(catalog);
  service::Service service(std::move(catalog), std::move(audit));
  service::Reply reply;
  deployment.run([&](const std::stop_token& stop) {
    service::Caller caller = service::local_caller(service.catalog());
    caller.client = "shell";
    caller.stop = stop;
    reply = service.call(tool, arguments, caller);
  });
  flush_log();
  if (options.json) {
    std::cout << service::single_line(reply.json) << '\n';
  } else {
    print_result(Json::parse(reply.json));
  }
  return !reply.error ? fine : service.find_tool(tool) != nullptr ? failed : misused;
}

}  // namespace

ExitStatus call(const Options& options) {
  const auto shallow = [](int depth, auto, auto&) {
    return depth < 32 ? true : throw UsageError("the arguments nest too deeply");
  };
  const auto arguments = nlohmann::json::parse(options.arguments, shallow, false);
  if (!arguments.is_object()) throw UsageError(R"(the arguments must be one JSON object, as in '{"name": "orders"}')");
  if (!policy::is_utf8(options.tool)) throw UsageError("the tool's name is not UTF-8");
  return call_tool(options, options.tool, arguments);
}

ExitStatus query(const Options& options) { return call_tool(options, "run_select", {{"sql", options.sql}}); }

}  // namespace cli
