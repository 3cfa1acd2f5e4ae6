#pragma once

#include "tests/admin/choice.h"
#include "tests/check/setup.h"
#include "tests/support/catch.h"

namespace test::check {

struct Harm {
  std::string sql;
  std::string code;
  bool fails;
  bool reaches_others = false;  // Whether its fix does, and so is only a choice in the message.
  std::string undo;
};

// Does each harm in turn to a sound set-up. `check` must find it, and its printed SQL must fix it.
inline void find_and_fix(Setup& setup, const std::vector<Harm>& harms) {
  setup.run("GRANT USAGE ON SCHEMA shop, registro TO @");
  REQUIRE(setup.summary().empty());
  for (const Harm& harm : harms) {
    CAPTURE(harm.sql);
    setup.run(harm.sql);
    const admin::Report report = setup.check();
    CAPTURE(summary_of(report));
    CHECK(report.passes() != harm.fails);
    REQUIRE_FALSE(report.findings.empty());
    CHECK(report.findings[0].code == harm.code);
    const bool is_for_a_new_role = mentions(report.findings[0].message, "grants --role");
    CHECK(report.findings[0].sql.empty() == (harm.reaches_others || is_for_a_new_role));
    for (const admin::Finding& finding : report.findings) {
      setup.run(harm.reaches_others ? sql_of_choice(finding.message) : finding.sql);
    }
    if (!is_for_a_new_role) REQUIRE(setup.summary().empty());
    if (harm.undo.empty()) continue;
    setup.run(harm.undo);
    REQUIRE(setup.summary().empty());
  }
}

}  // namespace test::check
