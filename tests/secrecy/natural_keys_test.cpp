// An address or another system's id may be unique in one table, and yet be in several tenants' rows of another.

#include "tests/secrecy/setups.h"

namespace test::natural_keys_test {
namespace {

using namespace setups;

constexpr const char* tables = R"(
  CREATE TABLE shops (id int PRIMARY KEY, slug text UNIQUE); INSERT INTO shops VALUES (1, '1');
  CREATE FUNCTION shop() RETURNS int STABLE RETURN (SELECT id FROM shops WHERE slug = current_setting('app.tenant_id'));
  CREATE TABLE buyers (id int PRIMARY KEY, tenant_id int, email text UNIQUE, external_id text UNIQUE);
  INSERT INTO buyers VALUES (1, 1, 'ann', '7');
  CREATE TABLE tickets AS SELECT generate_series(1, 2) AS tenant_id, 'ann' AS email, '7' AS external_id, 'x' AS body)";

TEST_CASE("A join by one ties no table that has a tenant's column, in any spelling") {
  const auto joined = [](const std::string& column, const std::string& key, const std::string& expected) {
    return Case{"ALTER TABLE tickets RENAME tenant_id TO " + column +
                    "; CREATE VIEW v AS SELECT body FROM buyers b JOIN tickets USING (" + key + ") WHERE b.{own}",
                "", expected};
  };
  check_cases(tables, "tenant: {}",
              {joined("\"tenantId\"", "email", "TENANT_LEAK"), joined("org_id", "email", "TENANT_LEAK"),
               joined("org_id", "external_id", "TENANT_LEAK"), joined("priority", "email", "2")});
}

TEST_CASE("Nor does a lookup by one, however the tenant is found") {
  const std::string view =
      "CREATE VIEW v AS SELECT body FROM tickets WHERE email IN (SELECT email FROM buyers WHERE tenant_id = shop())";
  check_cases(tables, "tenant: {}", {{view, "", "TENANT_LEAK"}, {view + " AND tenant_id = shop()", "", "1"}});
}

TEST_CASE("An id is no key if each tenant has its own, by an index on an expression") {
  const std::string script = R"(CREATE TABLE p (tenant_id int, id text); CREATE TABLE n (tenant_id int, p_id text);
    CREATE VIEW v AS SELECT p_id FROM n JOIN p ON id = p_id WHERE p.{own})";
  check_cases(script, "tenant: {}",
              {{"", "", "0"}, {"CREATE UNIQUE INDEX ON p (tenant_id, lower(id))", "", "TENANT_LEAK"}});
}

TEST_CASE("An entry's lookup of the open projects is not one of all the tenant's") {
  const std::string script =
      R"(CREATE TABLE p (id int PRIMARY KEY, tenant_id int, is_open boolean); CREATE TABLE docs (p_id int);
    CREATE FUNCTION open_ones() RETURNS int[] STABLE RETURN ARRAY(SELECT id FROM p WHERE {own} AND is_open);
    CREATE VIEW v AS SELECT * FROM docs WHERE p_id IN (SELECT id FROM p WHERE {own}))";
  check_cases(
      script, "tenant: {}\nallow: {functions: [public.open_ones]}",
      {{"", "", "0"}, {"", "{name: v}, {name: docs, where: p_id = ANY (public.open_ones())}", "RULES_BYPASSED"}});
}

TEST_CASE("A function's text ties no rows if its caller can name another tenant") {
  const auto comparing_with = [](const std::string& first, const std::string& expected) {
    return Case{
        "CREATE FUNCTION f(wanted int) RETURNS SETOF text STABLE LANGUAGE sql AS $$SELECT body FROM "
        "public.tickets WHERE tenant_id = coalesce(" +
            first + ", current_setting('app.tenant_id')::int)$$; CREATE VIEW v AS SELECT f(2)",
        "", expected};
  };
  check_cases(
      tables, "tenant: {}",
      {comparing_with("$1", "TENANT_LEAK"), comparing_with("wanted", "TENANT_LEAK"), comparing_with("NULL", "1")});
}

}  // namespace
}  // namespace test::natural_keys_test
