#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"
#include "tests/admin/site.h"
#include "tests/support/catch.h"

namespace grants_test {

using namespace test;

namespace {

// The error; empty if there is none.
std::string apply_as(const Site& site, const std::string& role, const std::string& script) {
  try {
    database::connect({site.db.url(site.named(role))})->run_script(script);
    return "";
  } catch (const database::SqlFailure& failure) {
    return failure.what();
  }
}

std::vector<std::string> parts_of(std::string script) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; (start = script.rfind("-- Run this part as")) != std::string::npos; script.erase(start)) {
    parts.insert(parts.begin(), script.substr(start));
  }
  return parts;
}

}  // namespace

TEST_CASE("grants leaves a narrowed column grant as it is") {
  Site site("CREATE TABLE people (id int, email text)");
  site.list("views: [{name: people}]");
  site.apply_grants();
  site.sql("REVOKE SELECT ON people FROM @ro; GRANT SELECT (id) ON people TO @ro");
  CHECK(mentions(site.run_as("postgres", {"grants", "--role", "@ro"}).output, "only some columns of public.people"));
  site.apply_grants();
  CHECK(site.db.value(site.named("SELECT has_column_privilege('@ro', 'people', 'email', 'SELECT')")) == "f");
  CHECK(site.summary().empty());
}

TEST_CASE("grants says who must run what, and fails for anyone else") {
  Site site(R"(
    CREATE ROLE @admin LOGIN CREATEROLE; CREATE ROLE @app LOGIN;
    CREATE TABLE theirs (id int); ALTER TABLE theirs OWNER TO @app; GRANT SELECT ON theirs TO @admin;
    CREATE TABLE ours (id int); ALTER TABLE ours OWNER TO @admin)");
  site.list("views: [{name: theirs}, {name: ours}]");
  const std::string refusal = site.named("Run it as @app or a superuser.");
  const std::string for_a_superuser = site.named("NO_TEMP_LIMIT @ro");

  SECTION("printed by an administrator who lacks a table") {
    const Finished printed = site.run_as("@admin", {"grants", "--role", "@ro"});
    CHECK(mentions(printed.log, site.named("must be run as @app or a superuser")));
    CHECK(mentions(apply_as(site, "@admin", printed.output), refusal));
    CHECK(site.summary() == "MISSING_GRANT public.theirs, " + for_a_superuser);
    CHECK(apply_as(site, "@app", parts_of(printed.output).at(1)).empty());
    CHECK(site.summary() == for_a_superuser);
  }
  SECTION("printed by an owner who cannot create roles") {
    const std::vector<std::string> parts = parts_of(site.run_as("@app", {"grants", "--role", "@ro"}).output);
    REQUIRE(parts.size() == 3);
    CHECK(mentions(parts[0], "as a role with CREATEROLE"));
    CHECK(apply_as(site, "@admin", parts[0]).empty());
    CHECK(apply_as(site, "@app", parts[1]).empty());
    CHECK(apply_as(site, "@admin", parts[2]).empty());
    CHECK(site.summary() == for_a_superuser);
  }
  SECTION("printed by a superuser, and applied by another") {
    CHECK(mentions(apply_as(site, "@admin", site.run_as("postgres", {"grants", "--role", "@ro"}).output), refusal));
  }
  SECTION("for a role that the administrator did not create") {
    site.sql("CREATE ROLE @ro");
    const bool needs_admin_option = std::stoi(site.db.value("SHOW server_version_num")) >= 160000;
    CHECK(mentions(site.run_as("@admin", {"grants", "--role", "@ro"}).log, "ADMIN OPTION") == needs_admin_option);
  }
}

}  // namespace grants_test
