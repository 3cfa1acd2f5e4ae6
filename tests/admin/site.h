#pragma once

#include "base/text.h"
#include "tests/support/program.h"

namespace test {

// A short catalog always gets these findings, for what it leaves unsaid.
inline bool is_about_upkeep(const std::string& code) {
  return code.starts_with("NEW_") || base::is_any_of(code, {"NO_KEY", "NO_JOIN", "RESPONSE_LIMIT"});
}

inline Json of_the_set_up(const Json& findings) {
  Json kept = Json::array();
  for (const Json& finding : findings) {
    if (!is_about_upkeep(finding.at("code"))) kept.push_back(finding);
  }
  return kept;
}

// A database as a user has it, and the real program to set it up with. Roles outlive a test's database, so `@` in
// SQL, in a role's name and in arguments stands for a prefix of this test's own.
class Site {
 public:
  explicit Site(const std::string& script) { sql(script); }

  std::string named(const std::string& text) const {
    std::string result;
    for (const char c : text) result += c == '@' ? db.name() + '_' : std::string(1, c);
    return result;
  }

  void sql(const std::string& script) { db.run("SELECT;" + named(script)); }
  void write_catalog(const std::string& yaml) const { write_file(db.folder() / "catalog.yaml", named(yaml)); }
  void list(const std::string& yaml) const { write_catalog("version: 1\naudit: {file: audit.jsonl}\n" + yaml); }

  Finished run_as(const std::string& role, std::vector<std::string> arguments) const {
    for (std::string& argument : arguments) argument = named(argument);
    return run(arguments, {{{"DATABASE_URL", db.url(named(role))}, {"TENANT_ID", tenant}}, db.folder()});
  }

  void apply_grants() { db.run(run_as("postgres", {"grants", "--role", "@ro"}).output); }
  Json findings(const std::string& role = "@ro") const { return of_the_set_up(all_findings(role)); }
  Json all_findings(const std::string& role = "@ro") const {
    return Json::parse(run_as(role, {"check", "--json"}).output).at("findings");
  }
  // As in "OPEN_POLICY public.prices", with commas between.
  std::string summary(const std::string& role = "@ro") const {
    std::string text;
    for (const Json& finding : findings(role)) {
      text += (text.empty() ? "" : ", ") + finding.value("code", "") + ' ' + finding.value("subject", "");
    }
    return text;
  }
  void apply_fixes(const std::string& role = "@ro") {
    for (const Json& finding : findings(role)) sql(finding.value("sql", ""));
  }
  Json rows(const std::string& query) const {
    const Json result = Json::parse(run_as("@ro", {"query", "--json", query}).output);
    return result.value("rows", result);
  }

  Database db;
  std::string tenant = "1";
};

}  // namespace test
