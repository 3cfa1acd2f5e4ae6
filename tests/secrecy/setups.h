// The set-ups for which the server refuses an entry, beside the like ones that it serves.
#pragma once

#include <fmt/format.h>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::setups {

struct Case {
  std::string script;
  std::string entries;   // The first is `v`.
  std::string expected;  // How many rows it gives, or the code of the finding for which it is refused.
};

inline constexpr const char* own = "tenant_id = current_setting('app.tenant_id')::int";

inline std::string outcome_of(Server& server) {
  const Json value = server.value("SELECT count(*) FROM v");
  if (!value.is_object()) return value.dump();
  const std::string hint = value.value("hint", "");
  const std::size_t code = hint.find("list ") + 5;
  return mentions(hint, "check.accept") ? hint.substr(code, hint.find(' ', code) - code) : value.dump();
}

// One database serves them all, since making one takes longer than a case.
inline void check_cases(const std::string& tables, const std::string& settings, const std::vector<Case>& cases) {
  Database db;
  for (const auto& [script, entries, expected] : cases) {
    CAPTURE(script, entries);
    const auto filled = [](const std::string& text) { return fmt::format(fmt::runtime(text), fmt::arg("own", own)); };
    db.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + filled(tables + ';' + script) +
           "; GRANT USAGE ON SCHEMA public TO agent_ro; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro");
    const std::string catalog =
        fmt::format("version: 1\n{}\nviews: [{}]\n", settings, entries.empty() ? "{name: v}" : entries);
    Server server(db.url(), catalog);
    CHECK(outcome_of(server) == expected);
    if (expected.find_first_of("0123456789") == 0) continue;
    const auto accepting = [](const std::string& code) {
      return "{code: " + code + ", subject: public.v, reason: Meant.}";
    };
    // The table that it points at may be untied too, and what unties a table may also skip its policies.
    std::string more = expected == "NO_TENANT_FILTER" ? ", " + accepting("TENANT_LEAK") : "";
    if (expected != "SKIPS_ROW_SECURITY") more += ", " + accepting("SKIPS_ROW_SECURITY");
    Server weighed(db.url(), fmt::format("{}check: {{accept: [{}{}]}}", catalog, accepting(expected), more));
    CHECK(weighed.outcome("SELECT count(*) FROM v") == "ok");
  }
}

inline const std::string with_own_rows = fmt::format("where: \"{}\"", own);

}  // namespace test::setups
