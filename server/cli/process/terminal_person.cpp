#include "server/cli/process/terminal_person.h"

#include <fstream>
#include <iostream>
#include <sstream>

#include "base/os/terminal.h"
#include "base/text.h"
#include "server/cli/process/log.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using Answer = service::Person::Answer;
using Clock = std::chrono::steady_clock;

// On the terminal itself, since both outputs may be redirected.
bool show(const std::string& question, const std::filesystem::path& device) {
  flush_log();
  std::ofstream terminal(device);
  std::istringstream lines(question);
  for (std::string line; std::getline(lines, line);) terminal << printable(line) << '\n';
  return (terminal << "\nApprove? [y/N] " << std::flush).good();
}

Answer read_answer(Clock::time_point deadline, const std::stop_token& stop) {
  while (!os::await_typed_line(std::chrono::milliseconds(100))) {
    if (stop.stop_requested() || Clock::now() >= deadline) return Answer::none;
  }
  std::string line;
  if (!std::getline(std::cin, line)) return Answer::dismissed;
  return base::is_any_of(base::ascii_lower(line), {"y", "yes"}) ? Answer::yes : Answer::no;
}

}  // namespace

service::Person person_at_terminal(const std::stop_token& stop) {
  const std::optional<std::filesystem::path> terminal = os::input_terminal();
  if (!terminal) return {};
  return {.ask = [device = *terminal, stop](const std::string& question, Clock::time_point deadline) {
    return show(question, device) ? read_answer(deadline, stop) : Answer::none;
  }};
}

}  // namespace cli
