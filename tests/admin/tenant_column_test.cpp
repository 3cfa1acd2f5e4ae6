// Tenants that only a column keeps apart, as in most applications.

#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace tenant_column_test {

using namespace test;

namespace {

constexpr const char* billing = R"(
  CREATE TABLE accounts (id int PRIMARY KEY); CREATE TABLE plans (id int PRIMARY KEY);
  CREATE TABLE users (id int PRIMARY KEY, account_id int);
  CREATE TABLE invoices (id int PRIMARY KEY, account_id int, plan_id int); CREATE TABLE lines (id int PRIMARY KEY, invoice_id int);
  INSERT INTO accounts VALUES (1), (2); INSERT INTO plans VALUES (1); INSERT INTO users VALUES (1, 1), (2, 2);
  INSERT INTO invoices VALUES (1, 1, 1), (2, 2, 1); INSERT INTO lines VALUES (1, 1), (2, 2))";

std::string with_where(const std::string& catalog, const std::string& table, const std::string& condition) {
  const std::string name = "- name: public." + table + '\n';
  return replaced(catalog, name, name + "    where: " + condition + '\n');
}

}  // namespace

TEST_CASE("a draft offers a tenant by its column, and check leads to a filter on each table that needs one") {
  Site site(billing);
  const std::string own = "account_id = current_setting('app.account_id')::bigint";
  std::string catalog = replaced(draft_of(site), "# audit:", "audit:");
  CHECK_FALSE(catalog_from(catalog).tenant);
  CHECK(mentions(catalog, own));

  catalog = replaced(catalog, "# tenant:", "tenant:");
  site.write_catalog(catalog);
  site.apply_grants();
  CHECK(site.summary() ==
        "NO_TENANT_FILTER public.accounts, TENANT_LEAK public.invoices, NO_TENANT_FILTER public.lines, "
        "TENANT_LEAK public.users");
  CHECK(mentions(site.findings().at(1).value("message", ""), own));
  const std::string itself = "id = current_setting('app.account_id')::bigint";
  CHECK(mentions(site.findings().at(0).value("message", ""), "where: " + itself));

  catalog = with_where(with_where(with_where(catalog, "users", own), "invoices", own), "accounts", itself);
  site.write_catalog(catalog);
  CHECK(site.summary() == "NO_TENANT_FILTER public.lines");
  CHECK(site.rows("TABLE lines")["error"] == "UNSAFE_SETUP");

  site.write_catalog(with_where(catalog, "lines", "invoice_id IN (SELECT id FROM invoices WHERE " + own + ')'));
  CHECK(site.summary() == "RULES_BYPASSED public.lines");
  CHECK(site.rows("SELECT id FROM accounts UNION SELECT id FROM users UNION SELECT id FROM invoices UNION SELECT id "
                  "FROM lines") == Json::parse(R"([{"id": 1}])"));
}

TEST_CASE("a draft that cannot name the tenant serves nothing that may be a tenant's") {
  Site site(std::string(billing) + "; CREATE ROLE @ro LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO @ro");
  const auto outcome = [&](const std::string& role, const std::string& table) {
    return Json::parse(site.run_as(role, {"query", "--json", "--auto", "TABLE " + table}).output).value("error", "ok");
  };
  SECTION("the caller has a tenant, and no policy reads one") {
    for (const char* table : {"accounts", "users", "lines"}) CHECK(outcome("@ro", table) == "UNSAFE_SETUP");
    CHECK(outcome("@ro", "plans") == "ok");
    site.tenant = "";
    CHECK(outcome("@ro", "users") == "ok");
  }
  SECTION("the policies read two settings") {
    site.tenant = "";
    site.sql(R"(ALTER TABLE users ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON users USING (account_id = current_setting('app.account')::int);
      CREATE POLICY staff ON users USING (current_setting('app.bypass', true) = 'on'))");
    for (const char* table : {"users", "invoices"}) CHECK(outcome("postgres", table) == "UNSAFE_SETUP");
    CHECK(outcome("postgres", "plans") == "ok");
    CHECK(catalog_from(draft_of(site)).undecided_tenant == Names{"account_id"});
    CHECK(mentions(catalog_problem(replaced(draft_of(site), "# tenant:", "tenant:")), "remove \"undecided_tenant\""));
  }
}

TEST_CASE("with a tenant that it cannot place, --auto goes by the same signs as a catalog") {
  const auto [script, expected] = GENERATE(table<std::string, std::string>({
      {"CREATE TABLE users (id int); CREATE VIEW v AS TABLE users", "ok"},
      {"CREATE TABLE v (owner_tenant_id int)", "UNSAFE_SETUP"},
      {"CREATE TABLE v (n int); ALTER TABLE v ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON v USING "
       "(current_setting('app.is_admin', true)::bool)",
       "UNSAFE_SETUP"},
      {"CREATE TABLE v (shop_id int DEFAULT current_setting('app.tenant_id')::int)", "UNSAFE_SETUP"},
      {"CREATE TABLE v (shop_id int); CREATE VIEW mine AS SELECT 1 AS n FROM v WHERE shop_id = "
       "current_setting('app.shop')::int",
       "UNSAFE_SETUP"},
      {"CREATE SCHEMA app; CREATE TABLE app.orders (id int PRIMARY KEY, tenant_id int); CREATE TABLE v (n int "
       "REFERENCES app.orders)",
       "UNSAFE_SETUP"},
  }));
  Site site("DROP SCHEMA shop CASCADE;" + script +
            "; CREATE ROLE @ro LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO @ro");
  CAPTURE(script);
  CHECK(Json::parse(site.run_as("@ro", {"query", "--json", "--auto", "TABLE v"}).output).value("error", "ok") ==
        expected);
}

TEST_CASE("check knows the tenant's column from another table's where or policy") {
  Site site(billing);
  const std::string condition =
      GENERATE("id > 0 AND account_id = current_setting('app.current')::int",
               "(SELECT nullif(current_setting('app.current', true), '')) = account_id::text");
  const bool is_a_policy = GENERATE(false, true);
  if (is_a_policy)
    site.sql("ALTER TABLE users ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON users USING (" + condition + ')');
  site.list("tenant: {setting: app.current}\nviews:\n  - name: invoices\n  - name: plans\n  - name: users\n" +
            (is_a_policy ? "" : "    where: " + condition));
  site.apply_grants();
  CHECK(site.summary() == "TENANT_LEAK public.invoices");
}

}  // namespace tenant_column_test
