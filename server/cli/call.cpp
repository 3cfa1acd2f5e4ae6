#include <iostream>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "server/cli/print_result.h"
#include "server/cli/process/deployment.h"
#include "server/cli/process/log.h"
#include "server/cli/process/terminal_person.h"
#include "server/service/service.h"

namespace cli {
namespace {

ExitStatus call_tool(const Options& options, const std::string& tool, const nlohmann::json& arguments) {
  policy::Catalog catalog = load_catalog(options);
  Deployment deployment(options, catalog);
  auto audit = service::audit_sink_for(catalog);
  service::Service service(std::move(catalog), std::move(audit), {.allow_actions = options.allow_actions});
  service::Reply reply;
  deployment.run([&](const std::stop_token& stop) {
    service::Caller caller = service::local_caller(service.catalog());
    caller.client = "shell";
    caller.stop = stop;
    caller.person = person_at_terminal(stop);
    reply = service.call(tool, arguments, caller);
  });
  flush_log();
  if (options.json) {
    std::cout << base::single_line(reply.json) << '\n';
  } else {
    print_result(reply.json);
  }
  return !reply.error ? fine : service.find_tool(tool) != nullptr ? failed : misused;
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
