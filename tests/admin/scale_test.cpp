// init and check on many views of one table.

#include <fmt/core.h>

#include "tests/admin/site.h"
#include "tests/support/catch.h"
#include "tests/support/proxy.h"

namespace scale_test {
namespace {

std::string many_views(int count) {
  return fmt::format(R"(
    CREATE SCHEMA s; CREATE TABLE s.base (id int PRIMARY KEY, parent_id int REFERENCES s.base);
    DO $$BEGIN FOR i IN 1..{} LOOP EXECUTE format('CREATE VIEW s.v%s AS TABLE s.base', i); END LOOP; END$$;
    GRANT USAGE ON SCHEMA s TO agent_ro; GRANT SELECT ON ALL TABLES IN SCHEMA s TO agent_ro)",
                     count);
}

struct Effort {
  int init_trips;
  int check_trips;
  std::size_t catalog_bytes;
};

Effort effort_for(int views) {
  const test::Site site(many_views(views));
  test::Proxy proxy(site.db);
  const test::Program::Options options{{{"DATABASE_URL", proxy.url()}}, site.db.folder()};
  const std::string catalog = test::run({"init", "--schema", "s"}, options).output;
  REQUIRE(test::mentions(catalog, fmt::format("name: s.v{}\n", views)));
  const int init_trips = proxy.take_round_trips();
  site.write_catalog(catalog);
  REQUIRE(test::Json::parse(test::run({"check", "--json"}, options).output).contains("findings"));
  // Each view's probe ends in a Sync, which the proxy counts although nothing waits for it.
  return {init_trips, proxy.take_round_trips() - views, catalog.size()};
}

}  // namespace

TEST_CASE("init and check read views in batches, and the draft grows in step with them") {
  const Effort few = effort_for(60);
  const Effort many = effort_for(600);
  CHECK(many.init_trips < few.init_trips + 20);
  CHECK(many.check_trips < few.check_trips + 20);
  CHECK(many.catalog_bytes < few.catalog_bytes * 11);
}

TEST_CASE("init prints no draft that is too large to load") {
  const test::Site site(many_views(10) + R"(; DO $$BEGIN FOR i IN 1..10 LOOP
    EXECUTE format('COMMENT ON VIEW s.v%s IS %L', i, repeat('word ', 200000)); END LOOP; END$$)");
  const test::Finished drafted = site.run_as("postgres", {"init", "--schema", "s"});
  CHECK(drafted.status != 0);
  CHECK(drafted.output.empty());
  CHECK(test::mentions(drafted.log, "--schema"));
}

TEST_CASE("init and check show their progress on a terminal, and only there", "[linux]") {
  const test::Site site(many_views(500));
  site.write_catalog(site.run_as("postgres", {"init", "--schema", "s"}).output);
  const std::string command = GENERATE("init", "check");
  test::Program::Options options{{{"DATABASE_URL", site.db.url()}}, site.db.folder()};
  CHECK(!test::mentions(test::run({command}, options).log, "Reading definitions"));

  options.parent = {"/bin/sh", "-c", R"(SHELL=/bin/sh P=$0 C=$1 exec script -qc '"$P" "$C" > /dev/null' /dev/null)"};
  CHECK(test::mentions(test::run({command}, options).output, "Reading definitions: "));
}

}  // namespace scale_test
