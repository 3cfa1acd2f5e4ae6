// Secrecy must leave everyday statements their indexes. The limit on cost is far below that of reading a table whole.

#include <fmt/core.h>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::large_tables_test {
namespace {

constexpr const char* tables = R"(
  CREATE TABLE accounts AS SELECT i AS id, 1 AS tenant_id, 'a' || i AS name, 'k' || i AS code FROM generate_series(1, 60000) i;
  CREATE TABLE events AS SELECT i AS id, 1 AS tenant_id, 1 + i % 60000 AS account_id, i AS size,
                                now() - (180000 - i) * interval '1 hour' AS at FROM generate_series(1, 180000) i;
  ALTER TABLE accounts ADD PRIMARY KEY (id); CREATE INDEX ON accounts (name);
  ALTER TABLE events ADD PRIMARY KEY (id); CREATE INDEX ON events (account_id); CREATE INDEX ON events (at);
  CREATE INDEX ON events (size);
  CREATE TABLE logs (day date, tenant_id int) PARTITION BY RANGE (day);
  CREATE TABLE old_logs PARTITION OF logs FOR VALUES FROM (MINVALUE) TO ('2026-01-01');
  CREATE TABLE new_logs PARTITION OF logs DEFAULT;
  INSERT INTO logs SELECT date '2026-01-10' - i, 1 FROM generate_series(1, 60000) i;
  ANALYZE; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)";

constexpr const char* own = "tenant_id = current_setting('app.tenant_id')::int";

Server server_with(const Database& db, const std::string& rule) {
  return Server(db.url(), fmt::format(R"(
version: 1
tenant: {{}}
limits: {{max_cost: 600}}
views:
  - {{name: accounts, key: [id], {0}}}
  - {{name: events, key: [id], joins: [{{columns: [account_id], references: accounts}}], {0}}}
  - {{name: logs, {0}}})",
                                      rule));
}

void check_answers(Server& server, const std::vector<std::pair<std::string, int>>& answers) {
  REQUIRE(server.outcome("SELECT count(*) FROM accounts") == "COST_EXCEEDED");
  for (const auto& [sql, expected] : answers) {
    CAPTURE(sql);
    CHECK(server.value(sql) == expected);
  }
}

const std::vector<std::pair<std::string, int>> everyday{
    {"SELECT id FROM accounts WHERE name = 'a7' AND code ~ 'k'", 7},
    {"SELECT count(*) FROM accounts WHERE name IN ('a7', 'a8')", 2},
    {"SELECT count(*) FROM events WHERE at > now() - interval '150 minutes'", 3},
    {"SELECT count(*) FROM events WHERE size > 179990 AND size % 2 = 0", 5},
    {"SELECT id FROM events ORDER BY at DESC LIMIT 5", 180000},
    {"SELECT max(id) FROM events", 180000},
    {"SELECT count(*) FROM logs WHERE day >= '2026-01-01'", 9},
    {"SELECT count(*) FROM accounts a JOIN events e ON e.account_id = a.id WHERE a.name = 'a7'", 3},
    {"SELECT count(*) FROM accounts a LEFT JOIN events e ON e.account_id = a.id AND e.size / 2 > 5 WHERE a.id = 7", 2},
    {"SELECT a.id FROM events e JOIN accounts a ON a.id = e.account_id WHERE e.id = 6 AND a.code ~ 'k'", 7},
    {"SELECT count(*) FROM events WHERE account_id IN (SELECT id FROM accounts WHERE name = 'a7')", 3},
    {"SELECT count(*) FROM events e WHERE EXISTS (SELECT FROM accounts a WHERE a.id = e.account_id AND name = 'a7')",
     3},
    {"SELECT (SELECT count(*) FROM events WHERE account_id = a.id) FROM accounts a WHERE id = 7", 3},
    {"WITH e AS (SELECT account_id, count(*) AS n FROM events GROUP BY 1) SELECT n FROM e WHERE account_id = 7", 3}};

TEST_CASE("Everyday statements keep their indexes, however rows are hidden") {
  Database db(tables);
  Server by_where = server_with(db, fmt::format("where: \"{}\"", own));
  check_answers(by_where, everyday);

  Server without_barrier = server_with(db, "where: tenant_id > 0, barrier: false, bypasses_rls: true");
  check_answers(without_barrier,
                {{"SELECT id FROM events WHERE size::text LIKE '%0' ORDER BY id DESC LIMIT 1", 180000},
                 {"SELECT id FROM events WHERE id > (SELECT max(id) FROM events) - 1 LIMIT 1", 180000}});

  for (const char* table : {"accounts", "events", "logs", "old_logs", "new_logs"}) {
    db.run(fmt::format("ALTER TABLE {0} ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON {0} USING ({1})", table, own));
  }
  Server by_policy = server_with(db, "");
  check_answers(by_policy, everyday);
  check_answers(
      by_policy,
      {{"SELECT e.id FROM events e JOIN accounts a ON a.id = e.account_id ORDER BY at DESC LIMIT 5", 180000}});
  const std::string newest = "FROM events e JOIN accounts a ON a.id = e.account_id ORDER BY ";
  check_answers(by_policy, {{"SELECT e.size / 2 AS half, upper(a.name) " + newest + "at DESC LIMIT 5", 90000},
                            {"SELECT round(e.size / 2.0)::int " + newest + "e.id DESC LIMIT 5", 90000}});
}

TEST_CASE("So do sums that an entry takes of one table's rows") {
  const Database db(tables);
  Server server(db.url(), fmt::format(R"(version: 1
tenant: {{}}
limits: {{max_cost: 600}}
views: [{{name: sums, sql: "SELECT name, sum(id * 1.5) AS total FROM accounts WHERE {} GROUP BY 1"}}])",
                                      own));
  CHECK(server.outcome("SELECT count(*) FROM sums") == "COST_EXCEEDED");
  CHECK(server.value("SELECT total::text FROM sums WHERE name = 'a2'") == "3.0");
}

TEST_CASE("A scan does not start where an earlier one stopped") {
  // One row on each page, and more pages than a quarter of the buffers.
  const Database db(R"(CREATE TABLE t WITH (fillfactor = 10) AS SELECT id, repeat('x', 900) AS filler
    FROM generate_series(1, (SELECT setting::int / 3 FROM pg_settings WHERE name = 'shared_buffers')) id;
    GRANT SELECT ON t TO agent_ro)");
  Server server(db.url(), "version: 1\nviews: [{name: t}]");
  REQUIRE(server.value("SELECT id FROM t WHERE id = 100 LIMIT 1") == 100);
  CHECK(server.value("SELECT id FROM t LIMIT 1") == 1);
}

TEST_CASE("A view that joins to its groups sums up only the key or the partition that is asked for") {
  const std::string parts = GENERATE(
      "",
      "PARTITION BY HASH (account_id); CREATE TABLE part PARTITION OF sums FOR VALUES WITH (MODULUS 1, REMAINDER 0)");
  const Database db(fmt::format(R"(
    CREATE TABLE sums (account_id int, n int, tenant_id int, PRIMARY KEY (account_id, n)) {};
    INSERT INTO sums SELECT i / 3, i % 3, 1 FROM generate_series(1, 90000) i;
    CREATE VIEW shares AS SELECT account_id, total FROM sums
      JOIN (SELECT tenant_id, account_id, sum(n) AS total FROM sums GROUP BY 1, 2) t USING (tenant_id, account_id) WHERE {};
    ANALYZE sums; GRANT SELECT ON shares TO agent_ro)",
                                parts, own));
  Server server(db.url(), "version: 1\ntenant: {}\nlimits: {max_cost: 600}\nviews: [{name: shares}]");
  CHECK(server.outcome("SELECT sum(total) FROM shares") == "COST_EXCEEDED");
  CHECK(server.value("SELECT sum(total) FROM shares WHERE account_id = 7") == "9");
}

TEST_CASE("A hidden row that passes a comparison does not reorder the rest, where a join removes it") {
  const Database db(fmt::format(R"(
    CREATE TABLE invoices AS SELECT i AS id, 1 + i % 2 AS tenant_id FROM generate_series(1, 4000) i;
    CREATE TABLE lines AS SELECT i AS id, (i + 2) / 3 AS invoice_id, i % 97 AS price, '{{}}'::json AS more FROM generate_series(1, 12000) i;
    ALTER TABLE invoices ADD PRIMARY KEY (id); ALTER TABLE lines ADD PRIMARY KEY (id), ADD FOREIGN KEY (invoice_id) REFERENCES invoices;
    CREATE INDEX ON lines (invoice_id); CREATE INDEX ON invoices (tenant_id);
    CREATE VIEW joined AS SELECT l.* FROM lines l JOIN invoices i ON i.id = invoice_id WHERE {};
    ANALYZE; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)",
                                own));
  Server server(db.url(), fmt::format("version: 1\ntenant: {{}}\nviews: [{{name: joined}}, "
                                      "{{name: lines, where: \"invoice_id IN (SELECT id FROM invoices WHERE {})\"}}]",
                                      own));
  for (const char* view : {"lines", "joined"}) {
    for (int first = 4; first < 20; ++first) {
      // Line 1 is the other tenant's.
      const auto order_given = [&](int price) {
        return server.value(fmt::format(
            "SELECT md5(string_agg(id || more::text, ',')) FROM {} WHERE (id BETWEEN {} AND 1500 AND price > -1) "
            "OR (id = 1 AND price > {})",
            view, first, price));
      };
      CAPTURE(view, first);
      REQUIRE(order_given(0).is_string());
      CHECK(order_given(0) == order_given(1));
    }
  }
}

}  // namespace
}  // namespace test::large_tables_test
