// After a migration: what `init --update` adds, and what `check` names.

#include <sstream>

#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace upkeep_test {

using namespace test;

namespace {

constexpr const char* application = R"(
  CREATE TABLE users (id int PRIMARY KEY, name text, password_digest text);
  CREATE TABLE invoices (id int PRIMARY KEY, user_id int, approver int, note text);
  CREATE TABLE schema_migrations (version text);
  INSERT INTO users SELECT generate_series(1, 10); INSERT INTO invoices SELECT i, i, i FROM generate_series(1, 10) i)";

constexpr const char* migration = R"(
  ALTER TABLE invoices ADD api_secret text, ADD "due
- name: x" date, ADD FOREIGN KEY (approver) REFERENCES users;
  CREATE TABLE refunds (id int PRIMARY KEY, invoice_id int, token text); CREATE TABLE data_migrations (version text))";

std::string update(const Site& site, const std::string& yaml, const std::string& role = "postgres") {
  site.write_catalog(yaml);
  const Finished updated = site.run_as(role, {"init", "--update"});
  CAPTURE(updated.log);
  REQUIRE(updated.status == 0);
  return updated.output;
}

// Whether `after` is `before` with only comments and empty lines added.
bool only_gains_comments(const std::string& before, const std::string& after) {
  std::istringstream old_lines(before);
  std::istringstream new_lines(after);
  std::string kept;
  std::getline(old_lines, kept);
  for (std::string line; std::getline(new_lines, line);) {
    if (old_lines && line == kept) {
      std::getline(old_lines, kept);
    } else if (const std::string text = base::trimmed(line); !text.empty() && !text.starts_with('#')) {
      return false;
    }
  }
  return !old_lines;
}

std::string summary_of_all(const Site& site) {
  Names found;
  for (const Json& finding : site.all_findings())
    found.push_back(finding.value("code", "") + ' ' + finding.value("subject", ""));
  return base::join(found);
}

std::string audited_draft(const Site& site) {
  return replaced(draft_of(site, {"--schema", "public", "--tables", "--exclude", "*_migrations"}),
                  "# audit:", "audit:");
}

}  // namespace

TEST_CASE("init --update adds what is new as comments, once, where it can be uncommented") {
  Site site(application);
  const std::string draft = audited_draft(site) + "\n# Ours.\ndescription: Billing.\n";
  CHECK(update(site, draft) == draft);
  site.apply_grants();
  site.sql(migration);

  const std::string updated = update(site, draft, "@ro");
  CAPTURE(updated);
  CHECK(only_gains_comments(draft, updated));
  CHECK(update(site, updated) == updated);
  CHECK(mentions(updated, "    # New in public.invoices: api_secret. It is likely a secret: add it to hide.\n"));
  CHECK(mentions(updated, "\n\n# Ours.\ndescription"));
  CHECK_FALSE(mentions(updated, "data_migrations"));
  CHECK(catalog_from(updated).views.size() == 2);

  const std::string uncommented = replaced(replaced(updated, "# - ", "- "), "\n  #   ", "\n    ");
  const policy::Catalog catalog = catalog_from(uncommented);
  CHECK(view_in(catalog, "refunds").show == Names{"id", "invoice_id"});
  CHECK(joins_in(catalog, "refunds") == Names{"refunds.invoice_id = invoices.id"});
  CHECK(joins_in(catalog, "invoices") == Names{"invoices.approver = users.id", "invoices.user_id = users.id"});
  CHECK(update(site, uncommented) == uncommented);
}

TEST_CASE("init --update says what a new column likely needs") {
  Site site(application);
  const std::string draft = audited_draft(site);
  site.sql("ALTER TABLE users ADD phone text, ADD deleted_at date, DROP password_digest");
  const std::string updated = update(site, draft);
  CHECK(mentions(updated, "phone. It is likely personal data"));
  CHECK(mentions(updated, "# Gone from public.users: password_digest. Remove it"));
  const std::string filtered = replaced(updated, "# where:", "where:");
  CHECK(view_in(catalog_from(filtered), "users").where == "deleted_at IS NULL");
  CHECK(update(site, filtered) == filtered);
}

TEST_CASE("init --update keeps a file however it was written") {
  Site site(application);
  site.sql(migration);
  const std::string yaml = GENERATE(
      "version: 1\nviews:\n- description: |\n    Text.\n  name: invoices\n  show: [id, approver, gone]\n- name: "
      "users\n  description: |\n    Text.\n",
      "\uFEFFviews:\r\n  - name: users\r\n  - {name: invoices, description: \"Text.\\n\", show: [id]}\r\nversion: "
      "1\r\n",
      R"({"version": 1, "views": [{"name": "invoices", "description": "Text.\n", "show": ["id"]}]})",
      "version: 1\nviews: [{name: invoices, description: \"Text.\\n\\\n  \", show: [id]}, {name: gone}]\n");
  const std::string updated = update(site, yaml);
  CAPTURE(updated);
  CHECK(only_gains_comments(yaml, updated));
  CHECK(mentions(updated, "# - name: public.refunds"));
  CHECK(mentions(updated, "# New in public.invoices: note."));
  CHECK(mentions(updated, "# Gone from") == mentions(yaml, "gone"));
  CHECK(base::contains(replaced(updated, "\r\n", ""), '\n') == !mentions(yaml, "\r\n"));
  const policy::Catalog catalog = catalog_from(updated);
  CHECK(view_in(catalog, "invoices").description == "Text.\n");
  CHECK(update(site, updated) == updated);
}

TEST_CASE("init --update leaves out an entry that was commented out, and looks further only when asked") {
  const Site site(std::string(application) + "; CREATE VIEW names AS SELECT name FROM users");
  const std::string yaml = "version: 1\nviews:\n  - name: names\n  # - name: users\n";
  CHECK(update(site, yaml) == yaml);
  const Finished with_tables = site.run_as("postgres", {"init", "--update", "--tables"});
  CHECK(mentions(with_tables.output, "public.invoices"));
  CHECK_FALSE(mentions(with_tables.output, "name: public.users"));
  CHECK_FALSE(mentions(with_tables.log, "no effect"));
  CHECK(mentions(site.run_as("postgres", {"init", "--update", "--schema", "agent"}).output, "# - name: agent.orders"));
}

TEST_CASE("check names new tables, columns and foreign keys, but for those under exclude") {
  Site site(application);
  site.write_catalog(audited_draft(site));
  site.apply_grants();
  REQUIRE(summary_of_all(site).empty());
  site.sql(migration);
  const std::string findings = site.all_findings().dump();
  for (const char* part :
       {"NEW_COLUMN", "api_secret", "NEW_FOREIGN_KEY", "[approver]", "NEW_RELATION", "public.refunds"}) {
    CHECK(mentions(findings, part));
  }
  CHECK_FALSE(mentions(findings, "data_migrations"));
  site.write_catalog(
      replaced(read_file(site.db.folder() / "catalog.yaml"), "exclude: [", "exclude: [refunds, public.inv*, "));
  CHECK_FALSE(mentions(summary_of_all(site), "NEW_"));
}

TEST_CASE("check says what a catalog leaves unsaid") {
  Site site(application);
  site.list("exclude: [schema_migrations]\nviews: [{name: users, key: [id]}, {name: invoices}]");
  site.apply_grants();
  CHECK(summary_of_all(site) ==
        "LIKELY_SECRET public.users.password_digest, NO_JOIN public.users, NO_KEY public.invoices, NO_JOIN "
        "public.invoices, "
        "RESPONSE_LIMIT limits.response_size_limit_bytes");
}

TEST_CASE("check tries a join that no foreign key backs, and further keys, on the rows") {
  Site site(application);
  const std::string draft = audited_draft(site);
  site.write_catalog(draft);
  site.apply_grants();
  site.sql("INSERT INTO invoices VALUES (11, 99), (12, NULL), (13, NULL)");
  CHECK(site.summary().empty());
  site.sql("INSERT INTO invoices VALUES (14, 99)");
  CHECK(site.summary() == "JOIN_UNMATCHED public.invoices");

  const auto first_message = [&](const std::string& keys) {
    site.write_catalog(replaced(draft, "    joins:", "    " + keys + "\n    joins:"));
    return site.findings().at(0).value("message", "");
  };
  CHECK(
      mentions(first_message("unique: [[approver], [user_id]]"), "several rows share one value of the key [user_id]"));
  CHECK(mentions(first_message("unique: [[aprover]]"), "aprover under unique, but there is no such column"));
  CHECK(mentions(first_message("columns: {id: {unit_column: unit}}"), "unit under unit_column"));
  CHECK(mentions(first_message("columns: {nte: {description: A.}}"), "nte under columns"));
  site.write_catalog(replaced(draft, "[user_id]", "[usr_id]"));
  CHECK(mentions(site.findings().dump(), "usr_id under joins, but there is no such column"));
  site.write_catalog(replaced(draft, "[id, user_id, ", "[id, "));
  CHECK_FALSE(mentions(site.summary(), "CATALOG_MISMATCH"));
}

TEST_CASE("check says when the tenant is an unfilled placeholder") {
  Site site(application);
  site.list("tenant: {}\nviews: [{name: agent.orders}]");
  site.apply_grants();
  site.tenant = "${TENANT_ID}";
  CHECK(mentions(site.findings().dump(), "TENANT_ID holds an unfilled placeholder"));
}

}  // namespace upkeep_test
