#pragma once

#include <string>
#include <string_view>

namespace test {

// The SQL that a finding's message leaves to the administrator; empty if there is none.
inline std::string sql_of_choice(const std::string& message) {
  constexpr std::string_view lead = "can run: ";
  const std::size_t start = message.find(lead);
  return start == std::string::npos ? "" : message.substr(start + lead.size());
}

}  // namespace test
