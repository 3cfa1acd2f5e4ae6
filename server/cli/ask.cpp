#include <iostream>
#include <sstream>

#include "base/json.h"
#include "server/agent/agent.h"
#include "server/cli/catalogs.h"
#include "server/cli/local_service.h"
#include "server/cli/print_result.h"
#include "server/cli/process/log.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

void print_paragraph(const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) std::cout << printable(line) << '\n';
}

void print_answer(const agent::Answer& answer) {
  const agent::Outcome& outcome = answer.outcome;
  print_paragraph(answer.explanation);
  if (!outcome.sql.empty()) print_paragraph('\n' + outcome.sql);
  if (!outcome.named_query.empty()) print_paragraph("-- " + outcome.named_query + ' ' + outcome.arguments);
  if (!outcome.database.empty()) print_paragraph("-- on " + outcome.database);
  if (const service::Refusal* refusal = outcome.reply.refusal()) {
    base::Error error = refusal->error;
    error.message.clear();  // The explanation has it.
    print_error(error);
    if (!answer.declined.empty()) std::cerr << "declined: " << answer.declined << '\n';
  } else {
    std::cout << '\n';
    print_reply(outcome.reply);
  }
}

}  // namespace

ExitStatus ask(const Options& options) {
  LocalService service(options, load_configuration(options));
  std::optional<agent::Answer> answer;
  service.run("ask", [&](const service::Call& call) {
    answer = agent::ask(*service, {options.question}, call, [](const std::string& step) {
      flush_log();
      std::cerr << "· " + printable(step) + '\n';
    });
  });
  if (options.json) {
    std::cout << base::single_line(answer->json()) << '\n';
  } else {
    print_answer(*answer);
  }
  return answer->outcome.reply.error() ? failed : fine;
}

}  // namespace cli
