#include "server/admin/check/accepted.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace admin {

void set_accepted_apart(const policy::Catalog& catalog, Report& report) {
  using CodeAndSubject = std::pair<std::string, std::string>;
  std::map<CodeAndSubject, std::string> reasons;
  for (const policy::AcceptedFinding& entry : catalog.accepted_findings)
    reasons[{entry.code, entry.subject}] = entry.reason;

  std::set<CodeAndSubject> used;
  std::vector<Finding> open;
  for (Finding& finding : report.findings) {
    const auto entry = reasons.find({finding.code, finding.subject});
    if (entry == reasons.end()) {
      open.push_back(std::move(finding));
    } else {
      used.insert(entry->first);
      report.accepted.push_back({std::move(finding), entry->second});
    }
  }
  report.findings = std::move(open);

  for (const policy::AcceptedFinding& entry : catalog.accepted_findings) {
    if (used.contains({entry.code, entry.subject})) continue;
    report.findings.push_back({Finding::Severity::warning, "UNUSED_ACCEPT", entry.subject,
                               fmt::format("check.accept lists {} for {}, but there is no such finding. Remove the "
                                           "entry, or copy its code and subject from `check --json`.",
                                           entry.code, entry.subject),
                               "", catalog.name});
  }
}

}  // namespace admin
