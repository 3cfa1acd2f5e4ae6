#include "server/admin/check/check.h"

#include "server/admin/grants/grants.h"
#include "server/database/connection/connect.h"
#include "tests/admin/choice.h"
#include "tests/admin/site.h"
#include "tests/support/catch.h"

namespace check_test {

using test::mentions;

namespace {

const std::string audited = "audit: {file: audit.jsonl}\n";

// Their role has tests of its own.
std::string demo_without_actions() {
  const std::string demo = test::source_file("catalog.yaml");
  return demo.substr(0, demo.find("\nactions:") + 1);
}

std::string summary_of(const admin::Report& report) {
  std::string text;
  for (const admin::Finding& finding : report.findings) text += finding.code + ' ' + finding.message + '\n';
  return text;
}

// The demo, with a role of its own, since roles outlive a test's database. `@` in SQL stands for that role.
class Setup {
 public:
  Setup() {
    db_.run(admin::grants_for(*database::connect({db_.url("postgres")}), test::catalog_from(yaml), role_).sql());
  }

  void run(const std::string& sql) {
    std::string script = "SELECT;";
    for (const char c : sql) script += c == '@' ? role_ : std::string(1, c);
    db_.run(script);
  }
  void edit(const std::string& from, const std::string& to) { yaml.replace(yaml.find(from), from.size(), to); }
  admin::Report check() const {
    admin::Report report = admin::check(test::configuration_from(yaml, environment));
    std::erase_if(report.findings, [](const admin::Finding& finding) { return test::is_about_upkeep(finding.code); });
    return report;
  }

  std::string summary() const { return summary_of(check()); }

  std::string yaml = demo_without_actions() + audited;

 private:
  test::Database db_;
  std::string role_ = "role_of_" + db_.name();

 public:
  base::Environment::Variables environment{{"DATABASE_URL", db_.url(role_)}, {"TENANT_ID", "1"}};
};

struct Harm {
  std::string sql;
  std::string code;
  bool fails;
  bool reaches_others = false;  // Whether its fix does, and so is only a choice in the message.
  std::string undo;
};

}  // namespace

TEST_CASE("check finds each harm to a sound set-up, and its printed SQL fixes it") {
  Setup setup;
  setup.run("GRANT USAGE ON SCHEMA shop, registro TO @");
  REQUIRE(setup.summary().empty());
  for (const Harm& harm : std::vector<Harm>{
           {"ALTER ROLE @ SUPERUSER", "SUPERUSER", true, false, "ALTER ROLE @ NOSUPERUSER"},
           {"ALTER ROLE @ BYPASSRLS", "BYPASSRLS", true},
           {"ALTER ROLE @ CREATEROLE CREATEDB REPLICATION", "ROLE_ATTRIBUTE", true},
           {"GRANT pg_execute_server_program TO @", "MEMBERSHIP", true},
           {"CREATE ROLE @_top BYPASSRLS; CREATE ROLE @_mid NOINHERIT IN ROLE @_top; GRANT @_mid TO @", "MEMBERSHIP",
            true},
           {"CREATE TABLE mine (); ALTER TABLE mine OWNER TO @", "OWNERSHIP", true, false,
            "ALTER TABLE mine OWNER TO postgres"},
           {"CREATE ROLE @_owner; ALTER TABLE mine OWNER TO @_owner; GRANT @_owner TO @", "OWNERSHIP", true},
           {"GRANT INSERT, TRUNCATE ON shop.orders TO @", "WRITE_PRIVILEGE", true},
           {"GRANT UPDATE (status) ON shop.orders TO @", "WRITE_PRIVILEGE", true},
           {"GRANT DELETE ON agent.orders TO PUBLIC", "WRITE_PRIVILEGE", true, true},
           {"CREATE ROLE @_writers; GRANT UPDATE ON mine TO @_writers; GRANT @_writers TO @", "WRITE_PRIVILEGE", true},
           {"GRANT INSERT ON mine TO @_writers WITH GRANT OPTION; SET ROLE @_writers; GRANT INSERT ON mine TO @; RESET "
            "ROLE",
            "WRITE_PRIVILEGE", true},
           {"GRANT DELETE ON mine TO @ WITH GRANT OPTION", "WRITE_PRIVILEGE", true, true},
           {"CREATE SEQUENCE tickets; GRANT USAGE ON tickets TO @", "WRITE_PRIVILEGE", true},
           {"GRANT CREATE ON SCHEMA public TO PUBLIC", "WRITE_PRIVILEGE", true, true},
           {"DO $$BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO @', current_database()); END$$",
            "WRITE_PRIVILEGE", true},
           {"GRANT EXECUTE ON FUNCTION lo_export TO @", "WRITE_PRIVILEGE", true},
           {"GRANT SELECT ON registro.tramites TO @", "READS_MORE", false},
           {"GRANT SELECT (card_number) ON shop.customers TO @", "READS_MORE", false},
           {"GRANT SELECT ON shop.customers TO PUBLIC", "READS_MORE", false, true},
           {"GRANT pg_read_all_data TO @", "READS_MORE", false},
           {"CREATE FUNCTION peek() RETURNS int SECURITY DEFINER RETURN 1", "DEFINER_FUNCTION", false, true},
           {"ALTER ROLE @ RESET statement_timeout; ALTER ROLE @ RESET idle_in_transaction_session_timeout",
            "NO_TIMEOUT", false},
           {"ALTER ROLE @ RESET default_transaction_read_only", "NOT_READ_ONLY", false},
           {"ALTER VIEW agent.orders RESET (security_invoker); REVOKE ALL ON shop.orders FROM @", "SKIPS_ROW_SECURITY",
            true, true},
           {"CREATE POLICY everyone ON shop.orders USING (true)", "OPEN_POLICY", true, false,
            "DROP POLICY everyone ON shop.orders; DROP POLICY only_own_tenant_@ ON shop.orders"},
           {"CREATE POLICY slip ON shop.orders FOR SELECT TO @ USING (id < 0 OR tenant_id = tenant_id)", "OPEN_POLICY",
            true, false, "DROP POLICY slip ON shop.orders; DROP POLICY only_own_tenant_@ ON shop.orders"},
           {"ALTER TABLE shop.orders DISABLE ROW LEVEL SECURITY", "OPEN_POLICY", true, true},
           {"CREATE POLICY positive ON shop.orders USING (id > 0)", "TENANT_LEAK", true, false,
            "DROP POLICY positive ON shop.orders; DROP POLICY only_own_tenant_@ ON shop.orders"},
           {"ALTER POLICY own_tenant ON shop.customers USING (tenant_id = coalesce(current_setting('app.tenant_id', "
            "true)::bigint, tenant_id))",
            "TENANT_LEAK", true},
           {"DROP POLICY own_tenant ON shop.shipments; ALTER TABLE shop.shipments DISABLE ROW LEVEL SECURITY",
            "TENANT_LEAK", true, true},
           {"CREATE OR REPLACE VIEW agent.vw_tramites_estado AS SELECT id, expediente_id, tipo, estado, fecha FROM "
            "registro.tramites WHERE id > 3",
            "NO_BARRIER", false},
           {"ALTER POLICY own_tenant ON shop.orders TO agent_ro", "NO_VISIBLE_ROWS", true},
           {"DROP POLICY own_tenant ON shop.orders", "NO_VISIBLE_ROWS", true},
           {"REVOKE SELECT ON agent.orders FROM @", "MISSING_GRANT", true},
           {"REVOKE SELECT (status) ON shop.orders FROM @", "MISSING_GRANT", true},
           {"REVOKE USAGE ON SCHEMA agent FROM @", "MISSING_GRANT", true},
           {"CREATE VIEW shop.deep AS SELECT id, order_id, carrier, weight_kg, shipped_at FROM shop.shipments; GRANT "
            "SELECT ON shop.deep TO @;"
            "CREATE OR REPLACE VIEW agent.shipments WITH (security_invoker) AS TABLE shop.deep; REVOKE ALL ON "
            "shop.shipments FROM @",
            "SKIPS_ROW_SECURITY", true, true}}) {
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
      setup.run(harm.reaches_others ? test::sql_of_choice(finding.message) : finding.sql);
    }
    if (!is_for_a_new_role) REQUIRE(setup.summary().empty());
    if (harm.undo.empty()) continue;
    setup.run(harm.undo);
    REQUIRE(setup.summary().empty());
  }
}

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
  const test::Database db;
  const auto check = [&](const std::string& url) {
    return test::run({"check", "--catalog", std::string(test::source_folder) + "/catalog.yaml"},
                     {{{"DATABASE_URL", url}, {"TENANT_ID", "1"}}});
  };
  const test::Finished sound = check(db.url());
  CHECK(sound.status == 0);
  CHECK(mentions(sound.output, "Errors: 0. Warnings: 2.\nThe role agent_ro can read 5 views"));
  CHECK(mentions(sound.output, "It has no privilege to write."));
  const test::Finished unsound = check(db.url("postgres"));
  CHECK(unsound.status == 1);
  CHECK(mentions(unsound.output, "error SUPERUSER"));
  const test::Finished absent = check(db.url("nobody"));
  CHECK(absent.status == 1);
  CHECK(mentions(absent.log, "\"nobody\" does not exist"));
}

TEST_CASE("only a connection to another host needs encryption") {
  for (const char* address : {"", "127.0.0.1", "::1"}) CHECK_FALSE(database::is_another_host(address));
  for (const char* address : {"192.0.2.127", "2001:db8::1"}) CHECK(database::is_another_host(address));
}

}  // namespace check_test
