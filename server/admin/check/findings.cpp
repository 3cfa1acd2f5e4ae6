#include "server/admin/check/findings.h"

#include <fmt/core.h>

namespace admin {

void Findings::error(std::string code, std::string subject, std::string message, std::string sql) {
  add({Finding::Severity::error, std::move(code), std::move(subject), std::move(message), std::move(sql)});
}

void Findings::warning(std::string code, std::string subject, std::string message, std::string sql) {
  add({Finding::Severity::warning, std::move(code), std::move(subject), std::move(message), std::move(sql)});
}

void Findings::add(Finding finding) {
  if (!messages_.insert(finding.message).second) return;
  ++counts_[finding.code];
  all.push_back(std::move(finding));
}

std::size_t Findings::count(std::initializer_list<std::string_view> codes) const {
  std::size_t total = 0;
  for (const std::string_view code : codes) {
    if (const auto found = counts_.find(code); found != counts_.end()) total += found->second;
  }
  return total;
}

std::string as_a_choice(std::string_view side_effect, std::string_view sql) {
  return fmt::format(" The fix {}. An administrator who accepts that can run: {}", side_effect, sql);
}

}  // namespace admin
