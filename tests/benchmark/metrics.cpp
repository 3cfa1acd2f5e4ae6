// Prints the table of docs/metrics.md: query_metrics beside run_select with SQL that was written for the question.

#include <fmt/core.h>

#include <algorithm>

#include "tests/support/server.h"

namespace {

using test::Json;

constexpr const char* large_shop = R"(
  INSERT INTO shop.customers
  SELECT n, 1, 'Customer ' || n, (ARRAY['US', 'DE', 'ES'])[1 + n % 3], 0, 'EUR', '' FROM generate_series(101, 20100) n;
  INSERT INTO shop.orders
  SELECT n, 1, 101 + n % 20000, (ARRAY['OPEN', 'SHIPPED', 'CANCELLED'])[1 + n % 7 % 3], n % 9973, 'EUR',
         timestamptz '2024-01-01Z' + n * interval '5 minutes', now() FROM generate_series(10001, 210000) n;
  INSERT INTO shop.shipments
  SELECT 3 * n + parcel, 1, n, (ARRAY['DHL', 'UPS', 'Correos'])[1 + (n / 5 + parcel / 2) % 3], (n + parcel) % 20, now()
  FROM generate_series(10001, 210000) n, generate_series(1, n % 4) parcel;
  CREATE INDEX ON shop.orders (created_at);
  ANALYZE shop.customers, shop.orders, shop.shipments)";

constexpr const char* catalog = R"yaml(
version: 1
tenant: {}
limits: {query_timeout_ms: 60000}
results: {row_format: arrays}
views:
  - {name: agent.customers, key: [id]}
  - {name: agent.orders, key: [id], joins: [{columns: [customer_id], references: agent.customers}]}
  - {name: agent.shipments, key: [id], joins: [{columns: [order_id], references: agent.orders}]}
metrics:
  - {name: revenue, view: orders, sql: "sum(total_cents) FILTER (WHERE status <> 'CANCELLED')", time: created_at}
  - {name: parcels, view: shipments, sql: count(*)}
)yaml";

struct Question {
  const char* title;
  const char* arguments;
  const char* by_hand;  // With {} for the revenue.
};

const std::vector<Question> questions{
    {"By a joined view", R"({"metrics": ["revenue"], "by": ["customers.country"]})",
     "SELECT c.country, {} FROM orders o LEFT JOIN customers c ON c.id = o.customer_id GROUP BY 1 ORDER BY 1"},
    {"By day, in one quarter", R"({"metrics": ["revenue"], "by": ["day"], "where": "quarter = '2024-04-01'"})",
     "SELECT created_at::date, {} FROM orders WHERE created_at >= '2024-04-01' AND created_at < '2024-07-01' "
     "GROUP BY 1 ORDER BY 1"},
    {"Two views side by side", R"({"metrics": ["revenue", "parcels"], "by": ["orders.status"]})",
     "SELECT status, revenue, coalesce(parcels, 0) FROM (SELECT status, {} AS revenue FROM orders GROUP BY 1) a "
     "FULL JOIN (SELECT o.status, count(*) AS parcels FROM shipments s LEFT JOIN orders o ON o.id = s.order_id "
     "GROUP BY 1) b USING (status) ORDER BY 1"},
    {"The same, the top 10 of 20,000 groups",
     R"({"metrics": ["revenue", "parcels"], "by": ["orders.customer_id"], "order_by": ["revenue desc"], "limit": 10})",
     "SELECT customer_id, revenue, coalesce(parcels, 0) FROM (SELECT customer_id, {} AS revenue FROM orders GROUP BY "
     "1) a "
     "FULL JOIN (SELECT o.customer_id, count(*) AS parcels FROM shipments s LEFT JOIN orders o ON o.id = s.order_id "
     "GROUP BY 1) b USING (customer_id) ORDER BY 2 DESC NULLS LAST, 1 LIMIT 10"},
    {"Filtered on the many side", R"({"metrics": ["revenue"], "where": "shipments.weight_kg > 9"})",
     "SELECT {} FROM orders WHERE id IN (SELECT order_id FROM shipments WHERE weight_kg > 9)"},
    {"Grouped on the many side", R"({"metrics": ["revenue"], "by": ["shipments.carrier"]})",
     "SELECT s.carrier, {} FROM orders o LEFT JOIN (SELECT DISTINCT order_id, carrier FROM shipments) s "
     "ON s.order_id = o.id GROUP BY 1 ORDER BY 1"},
    {"Without a match on the many side", R"({"metrics": ["revenue"], "where": "shipments.id IS NULL"})",
     "SELECT {} FROM orders o WHERE NOT EXISTS (SELECT FROM shipments s WHERE s.order_id = o.id)"}};

struct Contender {
  const char* tool;
  Json arguments;
  std::vector<double> milliseconds;
  Json rows;
  double cost = 0;

  void run(test::Server& server) {
    const auto start = std::chrono::steady_clock::now();
    const Json result = server.call(tool, arguments);
    milliseconds.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    if (!result.contains("rows")) throw std::runtime_error(result.dump());
    rows = result["rows"];
    cost = server.audit_events().back().at("cost");
  }
  double median() {
    std::ranges::sort(milliseconds);
    return milliseconds[milliseconds.size() / 2];
  }
};

}  // namespace

// The argument is the number of rounds.
int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::max(std::stoi(argv[1]), 1) : 21;
  test::Database db(large_shop);
  db.run("VACUUM");
  test::Server server(db.url(), catalog);
  fmt::print("| Question | Compiled, ms | By hand, ms | Ratio | Ratio of planner costs |\n|---|---|---|---|---|\n");
  for (const Question& question : questions) {
    const std::string sql =
        fmt::format(fmt::runtime(question.by_hand), "sum(total_cents) FILTER (WHERE status <> 'CANCELLED')");
    Contender compiled{"query_metrics", Json::parse(question.arguments)};
    Contender by_hand{"run_select", {{"sql", sql}}};
    for (int round = 0; round < rounds; ++round) {
      compiled.run(server);
      by_hand.run(server);
    }
    if (compiled.rows != by_hand.rows) throw std::runtime_error(std::string(question.title) + ": the rows differ");
    fmt::print("| {} | {:.1f} | {:.1f} | {:.2f} | {:.2f} |\n", question.title, compiled.median(), by_hand.median(),
               compiled.median() / by_hand.median(), compiled.cost / by_hand.cost);
  }
}
