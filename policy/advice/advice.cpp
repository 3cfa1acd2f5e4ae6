#include "policy/advice/advice.h"

#include "base/text.h"

namespace policy {
namespace {

using base::Warning;

using Finder = void (*)(const Resolution&, Effort&, std::vector<Warning>&);

// Returns whether it finished. What it found before it stopped still holds.
bool run(Finder find, const Resolution& resolution, const Deadline& deadline, std::vector<Warning>& found) {
  try {
    Effort effort(deadline);
    find(resolution, effort, found);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

std::vector<Warning> advise(const Resolution& resolution, const Deadline& deadline) {
  constexpr std::size_t most_of_a_kind = 3;
  std::vector<Warning> advice;
  bool has_finished = true;
  for (const Finder find : {find_fan_outs, find_undeclared_joins, find_unknown_values}) {
    std::vector<Warning> found;
    has_finished &= run(find, resolution, deadline, found);
    const std::size_t limit = advice.size() + most_of_a_kind;
    for (Warning& warning : found) {
      if (advice.size() < limit) base::add_once(advice, std::move(warning));
    }
  }
  if (!has_finished) {
    advice.push_back({"ADVICE_INCOMPLETE",
                      "The statement could not be fully checked for repeated rows, wrong joins and unknown values. "
                      "Check its totals another way, or split it into smaller statements."});
  }
  return advice;
}

std::string hint_on_values(const Resolution& resolution, const Deadline& deadline) {
  std::vector<Warning> found;
  run(find_unknown_values, resolution, deadline, found);
  return found.empty() ? "" : found.front().message;
}

}  // namespace policy
