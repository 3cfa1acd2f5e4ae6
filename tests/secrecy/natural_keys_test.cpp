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

TEST_CASE("Only a declared id ties a table that has the tenant's column itself") {
  const auto with = [](const std::string& parent, const std::string& key, const std::string& expected) {
    return Case{"CREATE TABLE p " + parent + "; CREATE VIEW v AS SELECT ref_id FROM n JOIN p ON p." + key +
                    " = ref_id WHERE p.{own}",
                "", expected};
  };
  check_cases(
      "CREATE TABLE n (tenant_id int, ref_id int)", "tenant: {}",
      {with("(tenant_id int, id int PRIMARY KEY)", "id", "0"),
       with("(tenant_id int, p_id int UNIQUE)", "p_id", "0"),
       with("(tenant_id int, id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day)", "id", "0"),
       with("(tenant_id int, id int); ALTER TABLE n DROP tenant_id", "id", "0"),
       with("(tenant_id int, id int)", "id", "TENANT_LEAK"),
       with("(tenant_id int, id int); CREATE UNIQUE INDEX ON p (tenant_id, abs(id))", "id", "TENANT_LEAK"),
       with("(tenant_id int, id int PRIMARY KEY); CREATE TABLE c (PRIMARY KEY (id)) INHERITS (p)", "id", "TENANT_LEAK"),
       with("(tenant_id int, id numeric PRIMARY KEY); CREATE TABLE u (id numeric PRIMARY KEY); ALTER TABLE p ADD "
            "FOREIGN KEY (id) REFERENCES u",
            "id", "TENANT_LEAK"),
       with("(tenant_id int, p_id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY); ALTER TABLE p ADD FOREIGN KEY "
            "(p_id) REFERENCES u",
            "p_id", "TENANT_LEAK"),
       with("(tenant_id int, uid int PRIMARY KEY)", "uid", "TENANT_LEAK"),
       with("(tenant_id int, user_id int UNIQUE)", "user_id", "TENANT_LEAK"),
       with("(tenant_id int, user_id int PRIMARY KEY)", "user_id", "TENANT_LEAK"),
       {R"(CREATE TABLE a (tenant_id int, id int PRIMARY KEY); CREATE TABLE b (LIKE a INCLUDING ALL);
           CREATE VIEW v AS SELECT ref_id FROM n JOIN (TABLE a UNION ALL TABLE b) p ON id = ref_id WHERE p.{own})",
        "", "TENANT_LEAK"},
       {"CREATE TABLE p (tenant_id int, id int); CREATE VIEW v AS SELECT ref_id FROM n JOIN p ON id = ref_id WHERE "
        "p.{own}",
        "{name: v}, {name: p, key: [id]}", "0"}});
}

TEST_CASE("The same holds for a lookup, whichever column it finds the tenant by") {
  const auto by = [](const std::string& key, const std::string& expected) {
    return Case{"CREATE VIEW v AS SELECT * FROM docs WHERE ref_id IN (SELECT " + key +
                    " FROM profiles WHERE org_id = current_setting('app.tenant_id')::int)",
                "", expected};
  };
  const std::string shared =
      "CREATE TABLE people (id int PRIMARY KEY); ALTER TABLE profiles ADD FOREIGN KEY (id) REFERENCES people;";
  check_cases(
      "CREATE TABLE profiles (id int PRIMARY KEY, user_id int UNIQUE, org_id int); CREATE TABLE docs (tenant_id int, "
      "ref_id int)",
      "tenant: {}", {by("id", "0"), by("user_id", "TENANT_LEAK"), {shared + by("id", "").script, "", "TENANT_LEAK"}});
}

TEST_CASE("The tenant is the id of an organisation, and not of its members") {
  const auto named = [](const std::string& table, const std::string& expected) {
    return Case{"CREATE TABLE " + table + " (id int PRIMARY KEY, org_id int); CREATE VIEW v AS SELECT * FROM " + table +
                    " WHERE id = current_setting('app.tenant_id')::int",
                "", expected};
  };
  check_cases("SELECT", "tenant: {}", {named("teams", "0"), named("users", "TENANT_LEAK")});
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

TEST_CASE("A function's text is not tied by the tenant's column of another item in its FROM") {
  check_cases(tables, "tenant: {}",
              {{R"(CREATE FUNCTION f() RETURNS SETOF text STABLE LANGUAGE sql
                   AS $$SELECT body FROM public.tickets, (SELECT 1) s(tenant_id) WHERE s.{own}$$; CREATE VIEW v AS SELECT f())",
                "", "TENANT_LEAK"}});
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
      {comparing_with("$1", "TENANT_LEAK"), comparing_with("wanted", "TENANT_LEAK"),
       comparing_with("1 + current_setting('app.tenant_id')::int", "TENANT_LEAK"), comparing_with("NULL", "1")});
}

}  // namespace
}  // namespace test::natural_keys_test
