#include "policy/advice.h"

#include "policy/text.h"

namespace policy {

std::vector<Warning> advise(const Resolution& resolution) {
  constexpr std::size_t most_of_a_kind = 3;
  std::vector<Warning> advice;
  for (const auto find : {find_fan_outs, find_undeclared_joins, find_unknown_values}) {
    const std::size_t limit = advice.size() + most_of_a_kind;
    for (Warning& warning : find(resolution)) {
      if (advice.size() < limit) add_once(advice, std::move(warning));
    }
  }
  return advice;
}

}  // namespace policy
