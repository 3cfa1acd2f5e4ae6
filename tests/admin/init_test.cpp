#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace init_test {

using test::joins_in;
using test::mentions;
using test::Names;
using test::view_in;

namespace {

test::Finished run_as(const test::Database& db, const std::string& role, const Names& arguments) {
  return test::run(arguments, {{{"DATABASE_URL", db.url(role)}, {"TENANT_ID", "1"}}, db.folder()});
}

}  // namespace

TEST_CASE("init drafts keys, joins and values through views, for a role that can only read them") {
  const test::Database db;
  const test::Finished drafted = run_as(db, "agent_ro", {"init", "--schema", "agent"});
  REQUIRE(drafted.status == 0);
  const policy::Catalog catalog = test::catalog_from(drafted.output);
  CHECK(catalog.views.size() == 5);
  CHECK(catalog.limits.response_bytes == 32768);
  CHECK(catalog.tenant->setting == "app.tenant_id");
  CHECK(view_in(catalog, "vw_expedientes_resumen").key == Names{"id"});
  CHECK(joins_in(catalog, "shipments") == Names{"shipments.order_id = orders.id"});
  CHECK(view_in(catalog, "orders").notes_on("status")->values == Names{"OPEN", "SHIPPED", "DELIVERED", "CANCELLED"});
  CHECK(view_in(catalog, "shipments").notes_on("weight_kg")->description == "Weight with packaging, in kilograms.");
  CHECK_FALSE(mentions(drafted.output, "card_number"));
}

TEST_CASE("init gives a view only the key that its definition proves") {
  const test::Database db(R"(
    CREATE SCHEMA s; SET search_path = s;
    CREATE TYPE mood AS ENUM ('glad', 'NO'); CREATE DOMAIN size AS text CHECK (VALUE IN ('S', 'M'));
    CREATE TABLE parent (a int, b int, code text NOT NULL UNIQUE, m mood, z size, password_hash text, PRIMARY KEY (a, b));
    CREATE TABLE child (id int PRIMARY KEY, pb int, pa int, tags text[], FOREIGN KEY (pb, pa) REFERENCES parent (b, a),
      v varchar(9) CHECK (v IN ('007', 'on') OR v IS NULL), n int CHECK (n IN (-1, 0, 1)), free int CHECK (free > 0));
    CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part1 PARTITION OF parts DEFAULT;
    CREATE VIEW to_one AS SELECT p.code, c.id AS child_id FROM child c JOIN parent p ON (p.a, p.b) = (c.pa, c.pb);
    CREATE VIEW repeated AS SELECT p.a, p.b, c.v FROM parent p JOIN child c ON (p.a, p.b) = (c.pa, c.pb);
    CREATE VIEW spread AS SELECT id, unnest(tags) FROM child;
    CREATE VIEW grouped AS SELECT v, count(*) FROM child GROUP BY v;
    CREATE VIEW by_code AS SELECT code FROM parent WHERE code = current_user OR code = current_setting('a.b');
    CREATE MATERIALIZED VIEW layered AS SELECT child_id AS k FROM to_one)");
  const test::Finished drafted = run_as(db, "postgres", {"init", "--schema", "s", "--tables"});
  const policy::Catalog catalog = test::catalog_from(drafted.output);
  CHECK(catalog.views.named({.name = "parts"}).size() == 1);
  CHECK(catalog.views.named({.name = "part1"}).empty());
  CHECK(view_in(catalog, "to_one").key == Names{"child_id"});
  CHECK(view_in(catalog, "repeated").key.empty());
  CHECK(view_in(catalog, "spread").key.empty());
  CHECK(view_in(catalog, "grouped").key == Names{"v"});
  CHECK(view_in(catalog, "by_code").key == Names{"code"});
  CHECK(view_in(catalog, "layered").key == Names{"k"});
  CHECK(joins_in(catalog, "child") == Names{"child.pa = parent.a AND child.pb = parent.b"});
  CHECK(joins_in(catalog, "layered") == Names{"layered.k = child.id"});
  CHECK(view_in(catalog, "parent").notes_on("m")->values == Names{"glad", "NO"});
  CHECK(view_in(catalog, "parent").notes_on("z")->values == Names{"S", "M"});
  CHECK(view_in(catalog, "repeated").notes_on("v")->values == Names{"007", "on"});
  CHECK(view_in(catalog, "child").notes_on("n")->values == Names{"-1", "0", "1"});
  CHECK(view_in(catalog, "child").notes_on("free") == nullptr);
  CHECK(view_in(catalog, "parent").hide == Names{"password_hash"});
  CHECK(view_in(catalog, "parent").unique == std::vector<Names>{{"code"}});
  CHECK(test::catalog_from(run_as(db, "postgres", {"init", "--schema", "S"}).output).views.size() == 6);
}

TEST_CASE("init finds the foreign keys that stand on partitions") {
  const test::Database db(R"(
    CREATE SCHEMA s; SET search_path = s; CREATE TABLE customer (id int PRIMARY KEY);
    CREATE TABLE payment (month int, customer_id int) PARTITION BY LIST (month);
    CREATE TABLE early PARTITION OF payment FOR VALUES IN (1, 2) PARTITION BY LIST (month);
    CREATE TABLE january (customer_id int REFERENCES customer, month int); ALTER TABLE early ATTACH PARTITION january FOR VALUES IN (1);
    CREATE TABLE february (month int, customer_id int REFERENCES customer); ALTER TABLE early ATTACH PARTITION february DEFAULT;
    CREATE TABLE later PARTITION OF payment DEFAULT)");
  const policy::Catalog catalog =
      test::catalog_from(run_as(db, "postgres", {"init", "--schema", "s", "--tables"}).output);
  CHECK(joins_in(catalog, "payment") == Names{"payment.customer_id = customer.id"});
}

TEST_CASE("init joins to a table and to only a few of its many views") {
  const test::Database db(R"(
    CREATE SCHEMA s; SET search_path = s; CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE child (t_id int REFERENCES t);
    DO $$BEGIN FOR i IN 1..30 LOOP EXECUTE format('CREATE VIEW a%s AS TABLE t', i); END LOOP; END$$)");
  const policy::Catalog catalog =
      test::catalog_from(run_as(db, "postgres", {"init", "--schema", "s", "--tables"}).output);
  CHECK(joins_in(catalog, "child").size() == 11);
  CHECK(joins_in(catalog, "child").at(0) == "child.t_id = t.id");
  CHECK(joins_in(catalog, "a9") == Names{"a9.id = t.id"});
}

TEST_CASE("init finds the tenant's setting in the functions that policies call") {
  test::Database db(R"(
    CREATE SCHEMA s; SET search_path = s; CREATE TABLE t (org text, data jsonb); CREATE POLICY p ON t USING (false);
    CREATE FUNCTION claims() RETURNS jsonb RETURN nullif(current_setting('app.claims', true), '')::jsonb;
    CREATE FUNCTION org() RETURNS text LANGUAGE plpgsql AS $$BEGIN -- it's not current_setting('old.org')
      IF false THEN RETURN s.org(); END IF; RETURN CURRENT_SETTING ( 'app.org' ); END$$;
    CREATE FUNCTION is_ours(org text) RETURNS bool LANGUAGE sql AS 'SELECT $1 = s.org()')");
  const auto tenant_for = [&](const std::string& condition) {
    db.run("ALTER POLICY p ON t USING (" + condition + ')');
    const auto tenant = test::catalog_from(run_as(db, "postgres", {"init", "--schema", "s", "--tables"}).output).tenant;
    return tenant ? tenant->setting + ' ' + tenant->json_key : "none";
  };
  CHECK(tenant_for("is_ours(org) AND data ->> 'kind' = 'a'") == "app.org ");
  CHECK(tenant_for("org = (SELECT claims() ->> 'org_id')") == "app.claims org_id");
  CHECK(tenant_for("org = (SELECT claims()) ->> 'org_id'") == "app.claims org_id");
  CHECK(tenant_for("org = current_setting('app.user')::json ->> 'org'") == "app.user org");
  CHECK(tenant_for("is_ours(claims() ->> 'org_id')") == "none");
}

TEST_CASE("any identifier survives init, grants applied twice, check and a query") {
  test::Database db(R"(
    CREATE SCHEMA "My: #1";
    CREATE TABLE "My: #1"."a.b ""c"" $role$" ("null" int PRIMARY KEY, "<<" text CHECK ("<<" IN ('it''s', E'a\nb\\')), "token_
- x" text, "select" int REFERENCES "My: #1"."a.b ""c"" $role$");
    COMMENT ON TABLE "My: #1"."a.b ""c"" $role$" IS E'Line one\nviews: [] # 日本')");
  const std::string role = "odd $role$ 'x'";
  const std::string draft = run_as(db, "postgres", {"init", "--schema", "My: #1", "--tables"}).output;
  const policy::Catalog catalog = test::catalog_from(draft);
  CHECK(catalog.views[0].description == "Line one\nviews: [] # 日本");
  CHECK(catalog.views[0].notes_on("<<")->values == Names{"it's", "a\nb\\"});
  test::write_file(db.folder() / "catalog.yaml", draft);
  const std::string grants = run_as(db, "postgres", {"grants", "--role", role}).output;
  db.run(grants + grants);
  const std::string quoted_role = R"('odd $role$ \'x\'')";
  CHECK(run_as(db, quoted_role, {"check"}).status == 0);
  CHECK(run_as(db, quoted_role, {"query", "SELECT * FROM " + catalog.views[0].name}).status == 0);
}

TEST_CASE("grants gives just what the catalog's views read") {
  test::Database db(R"(
    CREATE TABLE shop.members (tenant bigint, note text); INSERT INTO shop.members VALUES (1);
    CREATE POLICY is_member ON shop.orders AS RESTRICTIVE USING (tenant_id IN (SELECT tenant FROM shop.members));
    CREATE TABLE shop.inner_table (a int, b int); CREATE TABLE shop.whole (a int, b int); CREATE TABLE shop.counted (a int, b int);
    CREATE FUNCTION shop.one() RETURNS int RETURN 1; REVOKE ALL ON FUNCTION shop.one FROM PUBLIC;
    CREATE VIEW shop.inner_view WITH (security_invoker) AS
      SELECT i.a, to_json(w), shop.one(), (SELECT count(*) FROM shop.counted) FROM shop.inner_table i, shop.whole w;
    CREATE VIEW agent.outer_view AS TABLE shop.inner_view; ANALYZE)");
  test::write_file(db.folder() / "catalog.yaml",
                   "version: 1\ntenant: {}\naudit: {file: a}\nviews: [{name: agent.orders}, {name: agent.outer_view}]");
  db.run(run_as(db, "postgres", {"grants", "--role", "granted"}).output);
  CHECK(db.value("SELECT string_agg(table_name || '.' || column_name, ' ' ORDER BY table_name, column_name) FROM "
                 "information_schema.column_privileges WHERE grantee = 'granted' AND table_schema = 'shop'") ==
        "counted.a inner_table.a members.tenant orders.created_at orders.currency orders.customer_id orders.due_at "
        "orders.id "
        "orders.status orders.total_cents whole.a whole.b");
  CHECK(db.value("SELECT rolconnlimit = 20 AND rolpassword IS NULL AND rolcanlogin FROM pg_authid WHERE rolname = "
                 "'granted'") == "t");
  const test::Finished query = run_as(db, "granted", {"query", "SELECT count(*) FROM orders, outer_view"});
  CAPTURE(query.output, query.log);
  CHECK(query.status == 0);
  CHECK(test::of_the_set_up(test::Json::parse(run_as(db, "granted", {"check", "--json"}).output)["findings"]).empty());
}

TEST_CASE("init and grants say why they print nothing") {
  const test::Database db;
  const test::Finished misspelt = run_as(db, "postgres", {"init", "--schema", "agnet"});
  CHECK(misspelt.status == 1);
  CHECK(mentions(misspelt.log, "did you mean agent?"));
  CHECK(mentions(run_as(db, "postgres", {"init", "--schema", "shop"}).log, "add --tables"));
  CHECK(mentions(run_as(db, "postgres", {"init", "--exclude", "*"}).log, "narrow --exclude"));
  test::write_file(db.folder() / "catalog.yaml", "version: 1\nviews: [{name: agent.gone}]");
  const test::Finished missing = run_as(db, "postgres", {"grants"});
  CHECK(missing.output.empty());
  CHECK(mentions(missing.log, "agent.gone is in the catalog, but not in this database"));
}

}  // namespace init_test
