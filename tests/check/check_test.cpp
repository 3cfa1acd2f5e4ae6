#include "tests/check/setup.h"
#include "tests/support/catch.h"

namespace test::check {

TEST_CASE("check finds what is wrong in the catalog itself") {
  struct Edit {
    std::string from;
    std::string to;
    std::string says;
    bool fails;
  };
  Setup setup;
  const std::string sound = setup.yaml;
  for (const Edit& edit : std::vector<Edit>{
           {"\nviews:\n", "\nviews:\n  - name: agent.gone\n", "CATALOG_MISMATCH agent.gone is not in the database",
            true},
           {"due_at: {", "due_on: {", "is it due_at now?", true},
           {"key: [id]", "key: [ident]", "names ident under key", true},
           {"key: [id]", "key: [credit_limit_cents]", "several rows share one value", true},
           {"[order_id]", "[order_no]", "names order_no under joins", true},
           {"[order_id]", "[carrier]", "different kinds of type", true},
           {"[DE, ES, US]", "[DE, ES]", "also allows US", false},
           {"sum(total_cents)", "sum(total)", "STATEMENT_FAILS The example \"What are our sales?\"", true},
           {"<> 'CANCELLED'", "<> 'CANCELED'", "gets the warning UNKNOWN_VALUE", false},
           {"type: bigint", "type: date", "STATEMENT_FAILS The query list_late_orders", true},
           {"timezone: UTC", "timezone: Mars/Olympus", "STATEMENT_FAILS SELECT 1", true},
           {"A shop", std::string(2000, 'x'), "TOO_LONG The description", false},
           {"name: find_customer", "name: " + std::string(50, 'x'), "TOO_LONG The name", false},
           {"Find customers", std::string(1100, 'x'), "TOO_LONG The description of find_customer", false},
           {"name: find_customer", "name: find.customer", "TOOL_NAME", false},
           {"env: TENANT_ID", "env: NOT_SET", "NO_TENANT", false},
           {audited, "", "AUDIT_ON_STDERR", false}}) {
    setup.yaml = sound;
    setup.edit(edit.from, edit.to);
    const admin::Report report = setup.check();
    const std::string summary = summary_of(report);
    CAPTURE(edit.to, summary);
    CHECK(mentions(summary, edit.says));
    CHECK(report.passes() != edit.fails);
  }
}

TEST_CASE("check accepts a view that filters by tenant itself only behind a barrier") {
  Setup setup;
  setup.run(
      "CREATE VIEW agent.own AS SELECT name FROM shop.customers WHERE tenant_id = "
      "current_setting('app.tenant_id')::bigint;"
      "CREATE VIEW agent.total WITH (security_invoker) AS SELECT count(id) FROM shop.orders; GRANT SELECT ON "
      "agent.own, agent.total TO @");
  setup.edit("\nviews:\n", "\nviews:\n  - {name: agent.own, bypasses_rls: true}\n  - {name: agent.total}\n");
  const admin::Report report = setup.check();
  REQUIRE(report.findings.size() == 1);
  CHECK(mentions(report.reach, "Tenants are not kept apart"));
  setup.run(report.findings[0].sql);
  CHECK(setup.summary().empty());
}

TEST_CASE("check prints findings and what the role can reach, and sets its exit status") {
  const Database db;
  const auto check = [&](const std::string& url) {
    return run({"check", "--catalog", std::string(source_folder) + "/catalog.yaml"},
               {{{"DATABASE_URL", url}, {"TENANT_ID", "1"}}});
  };
  const Finished sound = check(db.url());
  CHECK(sound.status == 0);
  CHECK(mentions(sound.output, "Errors: 0. Warnings: 2.\nThe role agent_ro can read 5 views"));
  CHECK(mentions(sound.output, "It has no privilege to write."));
  const Finished unsound = check(db.url("postgres"));
  CHECK(unsound.status == 1);
  CHECK(mentions(unsound.output, "error SUPERUSER"));
  const Finished absent = check(db.url("nobody"));
  CHECK(absent.status == 1);
  CHECK(mentions(absent.log, "\"nobody\" does not exist"));
}

TEST_CASE("only a connection to another host needs encryption") {
  for (const char* address : {"", "127.0.0.1", "::1"}) CHECK_FALSE(database::is_another_host(address));
  for (const char* address : {"192.0.2.127", "2001:db8::1"}) CHECK(database::is_another_host(address));
}

}  // namespace test::check
