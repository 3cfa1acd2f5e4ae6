// A small schema whose answers can be worked out by hand.
#pragma once

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::trade {

inline const std::string script = R"(
  CREATE SCHEMA trade;
  SET search_path = trade;
  CREATE TABLE towns (id int, name text);
  CREATE TABLE staff (id int, name text, boss_id int);
  CREATE TABLE sales (id int, seller_id int, bill_to int, ship_to int, total int, currency text, "Channel" text, at timestamptz);
  CREATE TABLE refunds (id int, sale_id int, total int, currency varchar(3), reason text, on_day date);
  CREATE TABLE notes (sale_id int, topic text);
  CREATE TABLE weather (id int, sky text);
  INSERT INTO towns VALUES (1, 'Aachen'), (2, 'Bilbao');
  INSERT INTO staff VALUES (1, 'Ana', NULL), (2, 'Ben', 1), (3, 'Cem', 1);
  INSERT INTO sales VALUES (1, 2, 1, 2, 10, 'EUR', 'web', '2026-01-31 23:30Z'), (2, 2, 1, 1, 20, 'EUR', 'shop', '2026-02-10Z'),
    (3, 3, 2, 1, 40, 'USD', 'web', '2026-04-01Z'), (4, NULL, NULL, 1, 80, 'EUR', 'web', '2026-04-02Z');
  INSERT INTO refunds VALUES (1, 1, 1, 'EUR', 'late', '2026-02-01'), (2, 1, 2, 'EUR', 'late', '2026-03-01'),
    (3, 1, 4, 'GBP', 'torn', '2026-03-02');
  INSERT INTO notes VALUES (1, 'gift'), (1, 'gift'), (2, 'rush');
  ANALYZE towns, staff, sales, refunds, notes, weather;
  GRANT USAGE ON SCHEMA trade TO agent_ro;
  GRANT SELECT ON ALL TABLES IN SCHEMA trade TO agent_ro)";

inline const std::string views = R"(version: 1
results: {row_format: arrays, timezone: Europe/Madrid}
views:
  - {name: trade.towns, key: [id]}
  - {name: trade.staff, key: [id], joins: [{columns: [boss_id], references: staff}]}
  - name: trade.sales
    key: [id]
    joins:
      - {columns: [seller_id], references: staff}
      - {columns: [bill_to], references: towns}
      - {columns: [ship_to], references: towns}
  - {name: trade.refunds, key: [id], joins: [{columns: [sale_id], references: sales}]}
  - {name: trade.notes, joins: [{columns: [sale_id], references: sales}]}
  - {name: trade.weather, key: [id]}
metrics:
  - {name: sold, description: What was invoiced., view: sales, sql: sum(total), time: at}
  - {name: refunded, view: refunds, sql: sum(refunds.total), time: on_day}
  - {name: notes, view: notes, sql: count(*)}
)";

inline Json ask(Server& server, const std::string& arguments) {
  return server.call("query_metrics", Json::parse(arguments));
}

// The rows as JSON; else the error object.
inline std::string rows(Server& server, const std::string& arguments) {
  const Json result = ask(server, arguments);
  return result.value("rows", result).dump();
}

inline void expect_refusal(Server& server, const std::string& arguments, const std::string& words) {
  const Json result = ask(server, arguments);
  INFO(arguments << '\n' << result);
  CHECK(result.value("error", "") == "INVALID_ARGUMENT");
  CHECK(mentions(result.value("message", "") + ' ' + result.value("hint", ""), words));
}

}  // namespace test::trade
