// `grants` and `check` on a catalog with rules.

#include "tests/admin/site.h"
#include "tests/rewrite/billing.h"

namespace test::rules_setup_test {
namespace {

// The findings of these codes, as in Site::summary.
std::string found(const Site& site, std::initializer_list<std::string> codes) {
  std::string text;
  for (const Json& finding : site.findings()) {
    if (std::ranges::count(codes, finding.value("code", "")) == 0) continue;
    text += (text.empty() ? "" : ", ") + finding.value("code", "") + ' ' + finding.value("subject", "");
  }
  return text;
}

std::string granted_columns(Site& site, const std::string& table) {
  return site.db.value(
      site.named("SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = '" + table +
                 "'::regclass AND attnum > 0 AND has_column_privilege('@ro', attrelid, attnum, 'SELECT')"));
}

TEST_CASE("grants gives only the columns that views and their rules need") {
  Site site(billing_script + "CREATE SCHEMA vault; CREATE TABLE vault.bans (user_id int, why text, at date)");
  site.write_catalog(
      billing_catalog +
      "  - {name: report.banned, key: [user_id], sql: SELECT user_id FROM vault.bans WHERE at < now()}\n");
  site.apply_grants();
  CHECK(granted_columns(site, "public.users") == "id name email phone plan prefs joined deleted_at");
  CHECK(granted_columns(site, "public.invoices") == "id user_id billed_to cents");
  CHECK(granted_columns(site, "vault.bans") == "user_id at");
  CHECK(site.rows("SELECT * FROM users, large, invoices LIMIT 1").size() == 1);
  CHECK(site.rows("TABLE banned") == Json::array());
  CHECK(site.run_as("@ro", {"check"}).status == 0);
  CHECK(found(site, {"READS_MORE", "RULES_BYPASSED"}) == "RULES_BYPASSED report.large");

  site.sql(
      "GRANT SELECT ON public.invoices TO @ro; REVOKE SELECT (deleted_at) ON public.users FROM @ro;"
      "REVOKE USAGE ON SCHEMA vault FROM @ro");
  CHECK(found(site, {"READS_MORE", "MISSING_GRANT"}) ==
        "MISSING_GRANT vault, MISSING_GRANT public.users, READS_MORE public.invoices");
  site.apply_fixes();
  CHECK(found(site, {"READS_MORE", "MISSING_GRANT"}).empty());
  CHECK(granted_columns(site, "public.invoices") == "id user_id billed_to cents");
}

TEST_CASE("A column whose mask does not read it is not granted") {
  Site site(billing_script);
  site.list(R"(views: [{name: invoices, show: [id, note], mask: {note: "'***'"}}])");
  site.apply_grants();
  CHECK(granted_columns(site, "public.invoices") == "id");
  CHECK(site.rows("SELECT * FROM invoices WHERE id = 1") == Json::parse(R"([{"id": 1, "note": "***"}])"));
  CHECK(found(site, {"READS_MORE", "MISSING_GRANT", "VIEW_UNREADABLE", "CATALOG_MISMATCH"}).empty());
}

TEST_CASE("check reports a listed view or partition that shows what another entry keeps back") {
  Site site(R"(
    CREATE TABLE public.cards (id int, number text, is_gone boolean) PARTITION BY LIST (id);
    CREATE TABLE public.part PARTITION OF public.cards DEFAULT;
    CREATE VIEW public.renamed AS SELECT number AS pan FROM public.part;
    CREATE VIEW public.live AS SELECT id FROM public.cards WHERE NOT is_gone)");
  for (const auto& [entries, bypassing] : std::vector<std::pair<std::string, std::string>>{
           {"{name: cards, mask: {number: hash}}, {name: part}", "public.part"},
           {"{name: cards}, {name: part, where: NOT is_gone}", "public.cards"},
           {"{name: cards, hide: [number]}, {name: renamed}", "public.renamed"},
           {"{name: cards, hide: [number]}, {name: v, sql: SELECT id FROM part}", "public.v"},
           {"{name: cards, hide: [number]}, {name: renamed, mask: {pan: hash}}, {name: part, show: [id, is_gone]}", ""},
           {"{name: cards, hide: [number], where: NOT is_gone}, {name: live}", "public.live"},
           {"{name: cards, hide: [number], where: NOT is_gone, barrier: false}, {name: live}", ""}}) {
    CAPTURE(entries);
    site.list("views: [" + entries + ']');
    site.apply_grants();
    CHECK(found(site, {"RULES_BYPASSED"}) == (bypassing.empty() ? "" : "RULES_BYPASSED " + bypassing));
  }
}

TEST_CASE("check suggests doing without the barrier only for a soft delete") {
  Site site(billing_script);
  for (const auto& [rules, expected] : Answers{{"where: deleted_at IS NULL", "NEEDLESS_BARRIER public.users"},
                                               {"where: deleted_at IS NULL, barrier: false", ""},
                                               {"where: deleted_at IS NULL AND plan = 'paid'", ""}}) {
    site.list("views: [{name: users, " + rules + "}]");
    site.apply_grants();
    CHECK(found(site, {"NEEDLESS_BARRIER"}) == expected);
  }
}

TEST_CASE("check says why rules do not fit") {
  Site site(billing_script);
  site.list("views: [{name: users}, {name: invoices}]");
  site.apply_grants();
  for (const auto& [entry, says] : std::vector<std::pair<std::string, std::string>>{
           {"name: users, hide: [secert]", "secert under hide"},
           {"name: users, show: [id, nmae]", "nmae under show"},
           {"name: users, where: gone IS NULL", "gone does not exist"},
           {"name: users, mask: {name: 'name::int'}", "invalid input syntax"},
           {"name: v, sql: TABLE nowhere", "public.nowhere is not in the database"},
           {"name: v, sql: SELECT id FROM users, key: [di]", "di under key"},
           {"name: v, sql: SELECT plan FROM users, key: [plan]", "several rows share"}}) {
    site.list("views: [{" + entry + "}]");
    const Finished finished = site.run_as("@ro", {"check", "--json"});
    CAPTURE(entry, finished.output);
    CHECK(finished.status == 1);
    CHECK(mentions(finished.output, says));
  }
}

TEST_CASE("check follows tenants into the relations that rules name") {
  Site site(R"(
    CREATE TABLE public.notes (id int, tenant_id int);
    INSERT INTO public.notes VALUES (1, 1), (2, 2);
    CREATE TABLE public.bound AS TABLE public.notes;
    ALTER TABLE public.bound ENABLE ROW LEVEL SECURITY;
    CREATE VIEW public.leaky AS TABLE public.bound)");
  for (const auto& [entry, expected] : std::vector<std::pair<std::string, std::string>>{
           {"name: v, sql: SELECT id FROM notes", "TENANT_LEAK public.v"},
           {"name: v, sql: SELECT id FROM leaky", "SKIPS_ROW_SECURITY public.leaky"},
           {"name: v, sql: SELECT id FROM bound", "NO_VISIBLE_ROWS public.bound"},
           {"name: notes, where: \"tenant_id = current_setting('app.tenant_id')::int\"", ""},
           {"name: notes, where: \"tenant_id <> current_setting('app.tenant_id')::int\"",
            "TENANT_LEAK public.notes"}}) {
    CAPTURE(entry);
    site.list("tenant: {}\nviews: [{" + entry + "}]");
    site.apply_grants();
    site.sql("GRANT SELECT ON public.notes TO @ro");
    CHECK(found(site, {"TENANT_LEAK", "SKIPS_ROW_SECURITY", "NO_VISIBLE_ROWS"}) == expected);
  }
}

}  // namespace
}  // namespace test::rules_setup_test
