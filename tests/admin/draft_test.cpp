#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace draft_test {

using namespace test;

TEST_CASE("a draft hides likely secrets, and not what only tells of one") {
  const Site site(R"(
    CREATE TABLE customers (id int PRIMARY KEY, name text, password_digest text, encrypted_password text, "resetToken" text,
      "APIKey" text, otp_secret bytea, pin int, stripe_key text, backup_codes text[], password_changed_at date,
      has_password bool, input_tokens int, access_token_id uuid, token_type text, secretary text, sort_key text,
      customer_key text, geohash text, shipping text);
    CREATE TABLE api_keys (id int PRIMARY KEY, name text, value text UNIQUE, expires_at date);
    CREATE TABLE settings (key text PRIMARY KEY, value text);
    CREATE TABLE authtoken_token (key text PRIMARY KEY, user_id int UNIQUE);
    CREATE TABLE django_session (session_key text PRIMARY KEY, session_data text);
    CREATE VIEW renamed AS SELECT id, value AS v FROM api_keys;
    CREATE VIEW packed AS SELECT id, to_jsonb(k) AS whole, length(value) AS size, value IS NULL AS is_unset FROM api_keys k;
    CREATE VIEW layered AS SELECT id, upper(v) AS loud FROM renamed;
    CREATE VIEW clean AS SELECT id, upper(name) AS loud FROM api_keys)");
  const policy::Catalog catalog = catalog_from(draft_of(site));
  CHECK(view_in(catalog, "customers").show == Names{"id", "name", "password_changed_at", "has_password", "input_tokens",
                                                    "access_token_id", "token_type", "secretary", "sort_key",
                                                    "customer_key", "geohash", "shipping"});
  CHECK(view_in(catalog, "api_keys").show == Names{"id", "name", "expires_at"});
  CHECK(view_in(catalog, "api_keys").unique.empty());
  CHECK(view_in(catalog, "settings").show == Names{"key", "value"});
  CHECK(view_in(catalog, "authtoken_token").key == Names{"user_id"});
  CHECK(catalog.views.named({.name = "django_session"}).empty());
  CHECK(view_in(catalog, "renamed").show == Names{"id"});
  CHECK(view_in(catalog, "packed").show == Names{"id", "is_unset"});
  CHECK(view_in(catalog, "layered").show == Names{"id"});
  CHECK(view_in(catalog, "clean").show == Names{"id", "loud"});
}

TEST_CASE("a draft hides whatever descends from a secret, and the server serves all that it shows") {
  Site site(R"(
    CREATE TABLE users (id int PRIMARY KEY, password_hash text, loud text GENERATED ALWAYS AS (upper(password_hash)) STORED);
    CREATE VIEW joined AS SELECT 1 AS id, to_jsonb(j) AS doc FROM (users JOIN (SELECT 1 AS id) b USING (id)) j;
    CREATE VIEW rotated AS WITH RECURSIVE r(id, a, b) AS (
      SELECT id, 'x', password_hash FROM users UNION SELECT id, b, a FROM r) SELECT a, 1 AS id FROM r;
    CREATE VIEW united AS SELECT id, 'x' AS word FROM users UNION ALL SELECT id, password_hash FROM users;
    CREATE VIEW looked_up AS SELECT 1 AS id, (SELECT max(password_hash) FROM users) AS word;
    CREATE DOMAIN past AS users[];
    CREATE TABLE history (id int, old users, older past);
    CREATE TYPE login AS (name text, password text);
    CREATE TABLE servers (id int, admin login);
    CREATE TABLE things (id int, value text); CREATE TABLE api_keys () INHERITS (things);
    CREATE TABLE old_ones () INHERITS (api_keys);
    CREATE TABLE tokens (id int, value text) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF tokens DEFAULT;
    CREATE VIEW of_part AS TABLE part;
    CREATE MATERIALIZED VIEW stored AS SELECT id, value AS word FROM part)");
  const std::string draft = draft_of(site);
  const policy::Catalog catalog = catalog_from(draft);
  site.write_catalog(draft);
  site.apply_grants();
  for (const policy::View& view : catalog.views) {
    CAPTURE(view.name);
    CHECK(view.show == Names{"id"});
    CHECK(site.rows("TABLE " + view.name).is_array());
  }
  CHECK(catalog.views.size() == 13);
}

TEST_CASE("a draft hides bank details, and copies of other rows") {
  const Site site(R"(
    CREATE TABLE versions (id int, event text, object text, object_changes jsonb);
    CREATE TABLE audits (id int, audited_changes jsonb); CREATE TABLE delayed_jobs (id int, handler text);
    CREATE TABLE hooks (id int, object text, handler text, headers jsonb, auth_header text, log_data jsonb);
    CREATE TABLE payment_methods (last4 text, account_number text, security_code text);
    CREATE TABLE ledgers (account_number text, bank_account_number bigint))");
  const policy::Catalog catalog = catalog_from(draft_of(site));
  CHECK(view_in(catalog, "versions").show == Names{"id", "event"});
  CHECK(view_in(catalog, "audits").show == Names{"id"});
  CHECK(view_in(catalog, "delayed_jobs").show == Names{"id"});
  CHECK(view_in(catalog, "hooks").show == Names{"id", "object", "handler"});
  CHECK(view_in(catalog, "payment_methods").show == Names{"last4"});
  CHECK(view_in(catalog, "ledgers").show == Names{"account_number"});
}

TEST_CASE("a draft offers a key by its name, and for a table of pairs both columns") {
  const Site site(R"(
    CREATE TABLE stg_orders (user_id int, order_id int); CREATE TABLE plans_users (user_id int, plan_id int);
    CREATE TABLE program_courses (program_id int, course_id int); CREATE TABLE notes (note_id int, id int);
    CREATE TABLE visits (user_id int))");
  const policy::Catalog catalog =
      catalog_from(replaced(replaced(draft_of(site), "# key: [the columns that", "# none"), "# key:", "key:"));
  CHECK(view_in(catalog, "stg_orders").key == Names{"order_id"});
  CHECK(view_in(catalog, "plans_users").key == Names{"plan_id", "user_id"});
  CHECK(view_in(catalog, "program_courses").key == Names{"program_id", "course_id"});
  CHECK(view_in(catalog, "notes").key == Names{"id"});
  CHECK(view_in(catalog, "visits").key.empty());
}

TEST_CASE("a draft offers masks, filters and extensions in comments that load once uncommented") {
  const Site site(R"(
    CREATE SCHEMA "Ext"; CREATE EXTENSION pg_trgm SCHEMA "Ext"; CREATE EXTENSION unaccent;
    CREATE TABLE users (id int PRIMARY KEY, name text, "E-mail address" text, email_verified bool, born_on date, deleted_at date);
    CREATE TABLE plans (id int PRIMARY KEY, name text, "isDeleted" bool))");
  std::string draft = draft_of(site);
  const policy::Catalog as_drafted = catalog_from(draft);
  CHECK(view_in(as_drafted, "users").masks.empty());
  CHECK(view_in(as_drafted, "users").where.empty());
  CHECK(as_drafted.allow.functions.empty());

  for (const std::string key : {"mask:", "where:", "allow:"}) draft = replaced(draft, "# " + key, key);
  draft = replaced(draft, "#   ", "  ");
  const policy::Catalog catalog = catalog_from(draft);
  const policy::View& users = view_in(catalog, "users");
  REQUIRE(users.masks.size() == 3);
  CHECK(users.mask_on("name") != nullptr);
  CHECK(users.mask_on("E-mail address") != nullptr);
  CHECK(users.masks[2].expression == "date_trunc('year', born_on)::date");
  CHECK(users.where == "deleted_at IS NULL");
  CHECK(view_in(catalog, "plans").masks.empty());
  CHECK(view_in(catalog, "plans").where == R"("isDeleted" IS NOT TRUE)");
  site.write_catalog(draft);
  CHECK(
      site.run_as("postgres", {"query", "SELECT similarity(unaccent(name), 'a') FROM plans WHERE name % 'a'"}).status ==
      0);
}

TEST_CASE("a draft says which column gives an amount's unit") {
  const Site site(R"(
    CREATE TABLE invoices (id int, total_cents int, currency text, tax_rate numeric, total_usd int, fee_cents int,
                           fee_currency text, quantity int, unit text);
    CREATE TABLE prices (amount int))");
  const policy::Catalog catalog = catalog_from(draft_of(site));
  Names units;
  for (const policy::ColumnNotes& notes : view_in(catalog, "invoices").columns)
    units.push_back(notes.name + ' ' + notes.unit_column);
  CHECK(units == Names{"total_cents currency", "fee_cents fee_currency", "quantity unit"});
  CHECK(view_in(catalog, "prices").columns.empty());
}

TEST_CASE("a draft infers joins from names and types") {
  const Site site(R"(
    CREATE TABLE users (id bigint PRIMARY KEY, email text UNIQUE); CREATE TABLE people (id int PRIMARY KEY);
    CREATE TABLE addresses (id int PRIMARY KEY); CREATE TABLE categories (id int PRIMARY KEY, parent_id int);
    CREATE TABLE owners (id int PRIMARY KEY); CREATE TABLE teams (id uuid PRIMARY KEY); CREATE TABLE products (sku text PRIMARY KEY);
    CREATE TABLE rails (id int PRIMARY KEY, user_id int, person_id int, billing_address_id int, "categoryId" int, sku text,
      owner_id int, owner_type text, team_id int, external_user_id int, rail_id int, billed_to text REFERENCES users (email),
      created_by_id int, invited_by_id int, invited_by_type text);
    CREATE TABLE declared (user_id int REFERENCES people);
    CREATE TABLE shop_lineitem (id int PRIMARY KEY); CREATE TABLE blog_lineitem (id int PRIMARY KEY);
    CREATE TABLE shop_refund (line_item_id int); CREATE TABLE other_refund (line_item_id int);
    CREATE TABLE dim_clients (client_key text PRIMARY KEY); CREATE TABLE fct_sales (client_key varchar(32)))");
  const std::string draft = draft_of(site);
  const policy::Catalog catalog = catalog_from(draft);
  CHECK(joins_in(catalog, "rails") == Names{"rails.billed_to = users.email", "rails.user_id = users.id",
                                            "rails.person_id = people.id", "rails.billing_address_id = addresses.id",
                                            R"(rails."categoryId" = categories.id)", "rails.sku = products.sku",
                                            "rails.created_by_id = users.id"});
  CHECK(joins_in(catalog, "categories") == Names{"categories.parent_id = parent.id"});
  CHECK(joins_in(catalog, "declared") == Names{"declared.user_id = people.id"});
  CHECK(joins_in(catalog, "shop_refund") == Names{"shop_refund.line_item_id = shop_lineitem.id"});
  CHECK(joins_in(catalog, "other_refund").empty());
  CHECK(joins_in(catalog, "fct_sales") == Names{"fct_sales.client_key = dim_clients.client_key"});
  CHECK(joins_in(catalog, "products").empty());
  CHECK(mentions(draft, "references: public.users}  # inferred\n"));
  CHECK(mentions(draft, "references: public.users, to: [email]}\n"));
}

TEST_CASE("without --schema a draft has all that the role can read, but for what is excluded") {
  const Site site(R"(
    CREATE ROLE @app LOGIN; CREATE SCHEMA audit; CREATE SCHEMA closed;
    CREATE TABLE auditors (id int); CREATE TABLE schema_migrations (id int); CREATE VIEW v AS SELECT 1 AS one;
    CREATE TABLE audit.log (id int); CREATE TABLE closed.t (id int); CREATE TABLE ungranted (id int);
    CREATE TABLE audit_events (id int, recorded_at timestamptz, event jsonb);
    GRANT USAGE ON SCHEMA audit TO @app; GRANT SELECT ON auditors, schema_migrations, v, audit.log, closed.t, audit_events TO @app)");
  const auto listed = [&](const Names& arguments) {
    Names names;
    const policy::Catalog catalog = catalog_from(site.run_as("@app", arguments).output);
    for (const policy::View& view : catalog.views) names.push_back(view.name);
    names.insert(names.end(), catalog.exclude.begin(), catalog.exclude.end());
    return names;
  };
  CHECK(listed({"init"}) == Names{"audit.log", "public.auditors", "public.schema_migrations", "public.v"});
  CHECK(listed({"init", "--exclude", "*_migrations", "audit.*"}) ==
        Names{"public.auditors", "public.v", "*_migrations", "audit.*"});
}

}  // namespace draft_test
