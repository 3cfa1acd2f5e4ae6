// What a rule and the reading of metadata cost, in the pages and rows that PostgreSQL reads.

#include <fmt/core.h>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::buffers_test {
namespace {

constexpr const char* tables = R"(
  CREATE TABLE accounts WITH (autovacuum_enabled = off) AS
    SELECT i AS id, 1 AS org, 'a' || i AS name FROM generate_series(1, 40000) i;
  CREATE TABLE events WITH (autovacuum_enabled = off) AS
    SELECT i AS id, 1 AS org, 1 + i % 40000 AS account_id, i AS size FROM generate_series(1, 160000) i;
  ALTER TABLE accounts ADD PRIMARY KEY (id); CREATE INDEX ON accounts (name);
  ALTER TABLE events ADD PRIMARY KEY (id); CREATE INDEX ON events (account_id);
  ANALYZE; GRANT SELECT ON accounts, events TO agent_ro)";

std::string catalog_with(const std::string& of_accounts, const std::string& of_events) {
  return fmt::format(R"(
version: 1
views:
  - {{name: accounts, key: [id], {}}}
  - {{name: events, key: [id], joins: [{{columns: [account_id], references: accounts}}], {}}}
metrics: [{{name: volume, description: Bytes., view: events, sql: sum(size)}}])",
                     of_accounts, of_events);
}

// A backend reports what it has read when it ends.
int pages_read_by(Database& db, const std::string& catalog, const std::string& tool, const Json& arguments) {
  const auto pages = [&] {
    REQUIRE(db.comes_to_connections(0));
    return std::stoi(
        db.value("SELECT sum(heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit) "
                 "FROM pg_statio_user_tables WHERE schemaname = 'public'"));
  };
  const int before = pages();
  REQUIRE(Server(db.url(), catalog).call(tool, arguments).value("row_count", 0) > 0);
  REQUIRE(eventually([&] { return pages() > before; }));
  return pages() - before;
}

TEST_CASE("a selective join reads at most five times the pages that it does on the plain tables") {
  Database db(tables);
  db.run("SELECT pg_stat_force_next_flush()");
  const auto select = [](const char* sql) { return std::pair("run_select", Json{{"sql", sql}}); };
  for (const auto& [tool, arguments] :
       {select("SELECT e.size FROM accounts a JOIN events e ON e.account_id = a.id WHERE a.name = 'a7'"),
        select("SELECT a.name FROM events e JOIN accounts a ON a.id = e.account_id WHERE e.id = 9"),
        select("SELECT size FROM events WHERE account_id IN (SELECT id FROM accounts WHERE name IN ('a7', 'a8'))"),
        std::pair("query_metrics", Json{{"metrics", {"volume"}}, {"where", "accounts.name = 'a7'"}})}) {
    const int plain = pages_read_by(db, catalog_with("", ""), tool, arguments);
    for (const char* of_events : {"where: org = 1", "where: account_id IN (SELECT id FROM accounts WHERE org = 1)"}) {
      CAPTURE(arguments, of_events);
      CHECK(pages_read_by(db, catalog_with("where: org = 1", of_events), tool, arguments) <= 5 * plain);
    }
  }
}

TEST_CASE("reading a table's metadata does not go through all partitions for each of them") {
  constexpr int partitions = 1000;  // With fewer, any search of so small a table reads it whole.
  Database db(fmt::format(R"(CREATE TABLE t (id int) PARTITION BY LIST (id); GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN FOR i IN 1..{} LOOP EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR VALUES IN (%1$s)', i); END LOOP; END$$;
    ANALYZE pg_inherits; SELECT pg_stat_force_next_flush())",
                          partitions));
  const auto rows = [&] {
    REQUIRE(db.comes_to_connections(0));
    return std::stoi(
        db.value("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_sys_tables WHERE relname = 'pg_inherits'"));
  };
  const int before = rows();
  REQUIRE(Server(db.url(), "version: 1\nviews: [{name: t}]").outcome("TABLE t") == "ok");
  REQUIRE(eventually([&] { return rows() > before; }));
  CHECK(rows() - before < 50 * partitions);
}

}  // namespace
}  // namespace test::buffers_test
