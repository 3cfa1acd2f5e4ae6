#include <iostream>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "server/cli/catalogs.h"
#include "server/cli/local_service.h"
#include "server/cli/print_csv.h"
#include "server/cli/print_result.h"
#include "server/cli/process/terminal_person.h"

namespace cli {
namespace {

void choose_database(const service::Service& service, const std::string& name, const std::string& database,
                     nlohmann::json& arguments) {
  const service::Tool* tool = service.find_tool(name);
  if (tool == nullptr || service.databases().size() == 1) return;
  if (tool->database == nullptr) {
    arguments[service::database_argument] = database;
  } else if (tool->database->name() != database) {
    throw UsageError(name + " belongs to the database " + tool->database->name());
  }
}

ExitStatus call_tool(const Options& options, const std::string& tool, nlohmann::json arguments) {
  settings::Configuration configuration = load_configuration(options);
  const std::string database = chosen_catalog(configuration, options.database).name;
  LocalService service(options, std::move(configuration), mode_for(options));
  if (!options.database.empty()) choose_database(*service, tool, database, arguments);
  std::optional<service::Reply> reply;
  service.run("shell", [&](service::Call call) {
    call.caller.person = person_at_terminal(call.stop);
    reply = service->call(tool, arguments, call);
  });
  if (options.json) {
    std::cout << base::single_line(reply->json()) << '\n';
  } else if (options.csv) {
    print_csv(*reply);
  } else {
    print_reply(*reply);
  }
  if (!reply->error()) return fine;
  return service->find_tool(tool) != nullptr ? failed : misused;
}

}  // namespace

ExitStatus call(const Options& options) {
  std::string text = options.arguments;
  nlohmann::json arguments;
  try {
    base::read_json(text, arguments, {.depth = 32, .values = text.size() + 1});
  } catch (const base::JsonError& error) {
    if (error.cause == base::JsonError::Cause::too_large) throw UsageError("the arguments nest too deeply");
    arguments = nullptr;
  }
  if (!arguments.is_object()) throw UsageError(R"(the arguments must be one JSON object, as in '{"name": "orders"}')");
  if (!base::is_utf8(options.tool)) throw UsageError("the tool's name is not UTF-8");
  return call_tool(options, options.tool, arguments);
}

ExitStatus query(const Options& options) { return call_tool(options, "run_select", {{"sql", options.sql}}); }

}  // namespace cli
