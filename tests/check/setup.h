#pragma once

#include "server/admin/check/check.h"
#include "server/admin/grants/grants.h"
#include "server/database/connection/connect.h"
#include "tests/admin/site.h"

namespace test::check {

inline const std::string audited = "audit: {file: audit.jsonl}\n";

// Their role has tests of its own.
inline std::string demo_without_actions() {
  const std::string demo = source_file("catalog.yaml");
  return demo.substr(0, demo.find("\nactions:") + 1);
}

inline std::string summary_of(const admin::Report& report) {
  std::string text;
  for (const admin::Finding& finding : report.findings) text += finding.code + ' ' + finding.message + '\n';
  return text;
}

// The demo, with a role of its own, since roles outlive a test's database. `@` in SQL stands for that role.
class Setup {
 public:
  explicit Setup(const std::string& catalog = demo_without_actions()) : yaml(catalog + audited) {
    db_.run(admin::grants_for(*database::connect({db_.url("postgres")}), catalog_from(yaml), role_).sql());
  }

  void run(const std::string& sql) {
    std::string script = "SELECT;";
    for (const char c : sql) script += c == '@' ? role_ : std::string(1, c);
    db_.run(script);
  }
  void edit(const std::string& from, const std::string& to) { yaml.replace(yaml.find(from), from.size(), to); }
  admin::Report check() const {
    admin::Report report = admin::check(configuration_from(yaml, environment));
    std::erase_if(report.findings, [](const admin::Finding& finding) { return is_about_upkeep(finding.code); });
    return report;
  }

  std::string summary() const { return summary_of(check()); }

  std::string yaml;

 private:
  Database db_;
  std::string role_ = "role_of_" + db_.name();

 public:
  base::Environment::Variables environment{{"DATABASE_URL", db_.url(role_)}, {"TENANT_ID", "1"}};
};

}  // namespace test::check
