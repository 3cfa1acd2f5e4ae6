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

void print_origin(const agent::Outcome& outcome) {
  print_paragraph(outcome.sql);
  if (!outcome.tool.empty()) print_paragraph("-- " + outcome.tool + ' ' + outcome.arguments);
  if (!outcome.database.empty()) print_paragraph("-- on " + outcome.database);
}

// The words may rest on any of these.
void print_earlier_queries(const agent::Answer& answer) {
  for (std::size_t i = 0; i < answer.queries.size(); ++i) {
    const agent::Outcome& query = answer.queries[i];
    if (query.is_replaced || query.reply.error() || query.reply.rows() == answer.outcome.reply.rows()) continue;
    std::cout << "\n-- query " << i + 1 << '\n';
    print_origin(query);
    std::cout << '\n';
    print_reply(query.reply);
  }
}

void print_answer(const agent::Answer& answer) {
  const agent::Outcome& outcome = answer.outcome;
  print_paragraph(answer.explanation());
  print_earlier_queries(answer);
  if (!outcome.sql.empty()) std::cout << '\n';
  print_origin(outcome);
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
