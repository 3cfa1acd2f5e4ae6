#include "server/cli/check_report.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using FindingGroup = std::vector<const admin::Finding*>;

const char* severity_of(const admin::Finding& finding) {
  return finding.severity == admin::Finding::Severity::error ? "error" : "warning";
}

base::Json finding_as_json(const admin::Finding& finding) {
  base::Json json{{"severity", severity_of(finding)},
                  {"code", finding.code},
                  {"subject", finding.subject},
                  {"message", finding.message}};
  base::set_unless_empty(json, "database", finding.database);
  base::set_unless_empty(json, "sql", finding.sql);
  return json;
}

std::string code_and_database(const admin::Finding& finding) {
  return finding.database.empty() ? finding.code : finding.code + " in " + finding.database;
}

std::string heading_of(const admin::Finding& finding) {
  return fmt::format("{} {}", severity_of(finding), code_and_database(finding));
}

std::vector<FindingGroup> grouped_by_heading(const std::vector<admin::Finding>& findings) {
  std::vector<std::string> headings;
  std::vector<FindingGroup> groups;
  for (const admin::Finding& finding : findings) {
    const std::string heading = heading_of(finding);
    base::add_once(headings, heading);
    groups.resize(headings.size());
    groups[static_cast<std::size_t>(std::ranges::find(headings, heading) - headings.begin())].push_back(&finding);
  }
  return groups;
}

std::string group_as_text(const FindingGroup& group) {
  constexpr std::size_t most_in_full = 5;
  constexpr std::size_t most_named = 20;
  const std::string heading = heading_of(*group.front());
  std::string text;
  std::vector<std::string> other_subjects;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const admin::Finding& finding = *group[i];
    if (i >= most_in_full) {
      other_subjects.push_back(finding.subject);
      continue;
    }
    text += fmt::format("{}: {}\n", heading, printable(finding.message));
    if (!finding.sql.empty()) text += fmt::format("    {}\n", printable(finding.sql));
  }
  if (other_subjects.empty()) return text;
  return text + fmt::format("{}: {} more, which `check --json` lists in full: {}\n", heading, other_subjects.size(),
                            printable(base::join(other_subjects, ", ", most_named)));
}

}  // namespace

std::string report_as_json(const admin::Report& report) {
  base::Json json{
      {"status", report.passes() ? "ok" : "failed"}, {"findings", base::Json::array()}, {"reach", report.reach}};
  for (const admin::Finding& finding : report.findings) json["findings"].push_back(finding_as_json(finding));
  for (const auto& [finding, reason] : report.accepted) {
    json["accepted"].push_back(finding_as_json(finding));
    json["accepted"].back()["reason"] = reason;
  }
  return base::compact(json) + '\n';
}

std::string report_as_text(const admin::Report& report) {
  std::string text;
  for (const FindingGroup& group : grouped_by_heading(report.findings)) text += group_as_text(group);
  for (const auto& [finding, reason] : report.accepted) {
    text += fmt::format("accepted {} for {}: {}\n", code_and_database(finding), printable(finding.subject),
                        printable(reason));
  }
  if (!text.empty()) text += '\n';
  const auto errors = static_cast<std::size_t>(
      std::ranges::count(report.findings, admin::Finding::Severity::error, &admin::Finding::severity));
  text += fmt::format("The check {}. Errors: {}. Warnings: {}.", report.passes() ? "passes" : "fails", errors,
                      report.findings.size() - errors);
  if (!report.accepted.empty()) text += fmt::format(" Accepted: {}.", report.accepted.size());
  return text + '\n' + printable(report.reach) + '\n';
}

}  // namespace cli
