#include <iostream>
#include <sstream>

#include "base/json.h"
#include "server/agent/agent.h"
#include "server/cli/print_result.h"
#include "server/cli/process/deployment.h"
#include "server/cli/process/log.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

void print_paragraph(const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) std::cout << printable(line) << '\n';
}

void print_answer(base::Json answer) {
  print_paragraph(answer["explanation"]);
  if (answer.contains("sql")) print_paragraph('\n' + answer["sql"].get<std::string>());
  if (answer.contains("query")) {
    print_paragraph("-- " + answer["query"].get<std::string>() + ' ' + base::compact(answer["arguments"]));
  }
  if (answer.contains("rows")) std::cout << '\n';
  for (const char* shown : {"explanation", "sql", "message"}) answer.erase(shown);
  print_result(base::compact(answer));
}

}  // namespace

ExitStatus ask(const Options& options) {
  policy::Catalog catalog = load_catalog(options);
  Deployment deployment(options, catalog);
  auto audit = service::audit_sink_for(catalog);
  service::Service service(std::move(catalog), std::move(audit));
  service::Reply answer;
  deployment.run([&](const std::stop_token& stop) {
    service::Caller caller = service::local_caller(service.catalog());
    caller.client = "ask";
    caller.stop = stop;
    answer = agent::ask(service, {options.question}, caller, [](const std::string& step) {
      flush_log();
      std::cerr << "· " + printable(step) + '\n';
    });
  });
  flush_log();
  if (options.json) {
    std::cout << base::single_line(answer.json) << '\n';
  } else {
    print_answer(base::Json::parse(answer.json));
  }
  return answer.error ? failed : fine;
}

}  // namespace cli
