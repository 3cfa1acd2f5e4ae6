#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace advice_test {

using test::mentions;

namespace {

void expect(test::Server& server, const std::string& codes, std::initializer_list<std::string> statements) {
  for (const std::string& sql : statements) {
    CAPTURE(sql);
    CHECK(server.warnings("SELECT count(*) FROM (" + sql + ") whole") == codes);
  }
}

std::string message_of(test::Server& server, const std::string& sql) {
  return server.select(sql).at("warnings").at(0).at("message");
}

const std::string parcels = " FROM orders o JOIN shipments s ON s.order_id = o.id";

}  // namespace

TEST_CASE("FAN_OUT warns of an aggregate over rows that a join repeats") {
  const test::Database db;
  test::Server server(db.url());
  expect(
      server, "FAN_OUT",
      {"SELECT sum(o.total_cents)" + parcels,
       "SELECT avg(total_cents / 100.0)" + parcels + " GROUP BY carrier",
       "SELECT count(o.id)" + parcels,
       "SELECT string_agg(o.status, ',')" + parcels + " WHERE o.id < 20",
       "SELECT json_agg(o)" + parcels + " WHERE o.id < 3",
       "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY total_cents)" + parcels,
       "SELECT o.id, sum(o.total_cents)" + parcels + " GROUP BY o.id",
       "SELECT o.status" + parcels + " GROUP BY 1 HAVING sum(o.total_cents) > 0",
       "SELECT o.status" + parcels + " GROUP BY 1 ORDER BY sum(o.total_cents)",
       "SELECT sum(o.total_cents) OVER (PARTITION BY o.status)" + parcels,
       "SELECT sum(o.total_cents)" + parcels + " GROUP BY ROLLUP (s.id)",
       "SELECT sum(CASE WHEN s.carrier = 'DHL' THEN o.total_cents END)" + parcels,
       "SELECT sum(o.total_cents) FROM orders o, shipments s WHERE o.id = s.order_id",
       "SELECT sum(o.total_cents) FROM orders o LEFT JOIN shipments s ON s.order_id = o.id",
       "SELECT sum(o.total_cents) FROM shipments s RIGHT JOIN orders o ON s.order_id = o.id",
       "SELECT sum(o.total_cents) FROM orders o FULL JOIN shipments s ON s.order_id = o.id",
       "SELECT sum(total_cents) FROM orders o(order_id) JOIN shipments USING (order_id)",
       "SELECT sum(c.credit_limit_cents) FROM orders o JOIN customers c ON c.id = o.customer_id",
       "SELECT sum(a.total_cents) FROM orders a JOIN orders b USING (customer_id)",
       "SELECT sum(o.total_cents) FROM orders o CROSS JOIN customers",
       "SELECT sum(o.total_cents) FROM orders o, unnest(ARRAY[1, 2]) n",
       "SELECT sum(o.total_cents) FROM orders o, LATERAL (SELECT * FROM shipments WHERE order_id = o.id) s",
       "SELECT sum(t) FROM (SELECT o.total_cents AS t" + parcels + ") x",
       "WITH x AS (SELECT o.*" + parcels + ") SELECT sum(total_cents) FROM x",
       "SELECT sum(t) FROM (SELECT DISTINCT o.id, o.total_cents AS t, s.carrier" + parcels + ") x",
       "SELECT sum(t) FROM (SELECT 1 AS t UNION ALL SELECT o.total_cents" + parcels + ") x",
       "SELECT (SELECT sum(o.total_cents)" + parcels + " WHERE o.customer_id = c.id) FROM customers c",
       ("SELECT sum(o.total_cents) FROM orders o JOIN (SELECT order_id FROM shipments GROUP BY 1, carrier) s ON "
        "s.order_id = o.id"),
       "SELECT sum(n) FROM (SELECT customer_id, count(*) n FROM orders GROUP BY 1) x JOIN orders USING (customer_id)",
       ("SELECT sum(c.credit_limit_cents) FROM customers c JOIN orders o ON o.customer_id = c.id "
        "LEFT JOIN shipments s ON s.order_id = o.id GROUP BY s.id")});

  const std::string message = message_of(server, "SELECT sum(o.total_cents)" + parcels);
  CHECK(message ==
        "The sum of total_cents is likely wrong: the join repeats each row of agent.orders o once for every matching "
        "row of "
        "agent.shipments s. Aggregate agent.shipments s in a subquery before joining, or only test it with EXISTS.");
  CHECK(server
            .select("SELECT sum(a.weight_kg), sum(b.weight_kg) FROM orders o JOIN shipments a ON a.order_id = o.id "
                    "JOIN shipments b ON b.order_id = o.id")["warnings"]
            .size() == 2);
}

TEST_CASE("FAN_OUT is silent where no repeat can change the answer") {
  const test::Database db;
  test::Server server(db.url());
  expect(
      server, "",
      {"SELECT min(o.total_cents), max(o.total_cents), count(*), count(DISTINCT o.id), bool_or(o.id > 1)" + parcels,
       "SELECT sum(s.weight_kg), sum(s.weight_kg * o.total_cents)" + parcels,
       "SELECT sum(o.total_cents)" + parcels + " GROUP BY s.id",
       "SELECT s.id AS parcel, sum(o.total_cents)" + parcels + " GROUP BY parcel",
       "SELECT avg(o.total_cents)" + parcels + " GROUP BY o.id",
       "SELECT avg(a.total_cents) FROM orders a JOIN orders b USING (customer_id) GROUP BY customer_id",
       "SELECT sum(o.total_cents) FROM orders o, customers c WHERE c.name = 'Acme Trading'",
       "SELECT sum(o.total_cents)" + parcels + " WHERE s.id = 7",
       "SELECT sum(o.total_cents) FILTER (WHERE s.id = 7)" + parcels,
       "SELECT sum(CASE WHEN o.status = 'SHIPPED' THEN 1 ELSE 0 END) AS shipments" + parcels,
       "SELECT sum(sum(s.weight_kg)) OVER ()" + parcels + " GROUP BY o.status",
       "SELECT sum(total_cents) FROM orders o WHERE EXISTS (SELECT FROM shipments WHERE order_id = o.id)",
       "SELECT sum(total_cents) FROM orders WHERE id IN (SELECT order_id FROM shipments)",
       "SELECT sum(o.total_cents) FROM customers c LEFT JOIN orders o ON c.id = o.customer_id GROUP BY c.country",
       "SELECT sum(o.total_cents) FROM orders o LEFT JOIN shipments s ON s.order_id = o.id WHERE s.id IS NULL",
       "SELECT sum(o.total_cents) FROM orders o JOIN (SELECT DISTINCT order_id FROM shipments) s ON s.order_id = o.id",
       ("SELECT sum(o.total_cents) FROM orders o JOIN (SELECT DISTINCT ON (order_id) * FROM shipments) s ON s.order_id "
        "= o.id"),
       ("WITH s AS (SELECT order_id, sum(weight_kg) kg FROM shipments GROUP BY 1) "
        "SELECT sum(total_cents), sum(kg) FROM orders o LEFT JOIN s ON s.order_id = o.id"),
       ("SELECT sum(o.total_cents) FROM orders o JOIN (SELECT order_id, row_number() OVER (PARTITION BY order_id ORDER "
        "BY id) n "
        "FROM shipments) s ON s.order_id = o.id AND n = 1"),
       "SELECT sum(o.total_cents) FROM orders o, LATERAL (SELECT * FROM shipments WHERE order_id = o.id LIMIT 1) s",
       ("SELECT sum(o.total_cents), sum(n) FROM orders o, LATERAL (SELECT count(*) n FROM shipments WHERE order_id = "
        "o.id) s"),
       "SELECT sum(1.0 * o.total_cents / t.all_cents) FROM orders o, (SELECT sum(total_cents) all_cents FROM orders) t",
       "SELECT sum(t) FROM (SELECT DISTINCT o.id, o.total_cents AS t" + parcels + ") x",
       ("SELECT sum(o.total_cents) FROM generate_series(current_date - 9, current_date, '1 day') d "
        "LEFT JOIN orders o ON o.created_at >= d AND o.created_at < d + '1 day' GROUP BY d"),
       ("SELECT sum(total_cents * rate) FROM orders JOIN (VALUES ('EUR', 1), ('USD', 0.9)) r(currency, rate) USING "
        "(currency)"),
       ("SELECT sum(total_cents) FROM orders o JOIN (SELECT created_at::date AS day, count(*) FROM orders GROUP BY "
        "created_at::date) d "
        "ON d.day = o.created_at::date")});
}

TEST_CASE("FAN_OUT follows composite keys, and says nothing without keys") {
  const test::Database db(R"(
    CREATE TABLE prices (shop int, item int, cents int); CREATE TABLE sales (id int, shop int, item int, units int);
    CREATE TABLE notes (shop int, item int, body text); CREATE TABLE loose (item int, n int);
    CREATE TABLE bands (id int, low int, high int); GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)");
  test::Server server(db.url(), R"(
version: 1
views:
  - {name: prices, key: [shop, item]}
  - {name: sales, key: [id], joins: [{columns: [shop, item], references: prices}]}
  - {name: notes, joins: [{columns: [shop, item], references: prices}]}
  - {name: loose}
  - {name: bands, key: [id]}
)");
  expect(server, "FAN_OUT",
         {"SELECT sum(units) FROM sales JOIN prices USING (item)", "SELECT sum(cents) FROM prices NATURAL JOIN sales",
          "SELECT sum(cents) FROM prices JOIN notes USING (shop, item)"});
  expect(server, "",
         {"SELECT sum(units) FROM sales JOIN prices USING (shop, item)",
          "SELECT sum(units) FROM sales s JOIN prices p ON (p.shop, p.item) = (s.shop, s.item)",
          "SELECT sum(units) FROM sales JOIN prices p USING (item) WHERE p.shop = 3",
          "SELECT sum(units) FROM sales JOIN prices p USING (item) GROUP BY p.shop",
          "SELECT sum(units) FROM sales JOIN loose USING (item)", "SELECT sum(units) FROM sales, loose",
          "SELECT sum(units) FROM sales JOIN bands ON units BETWEEN low AND high"});
}

TEST_CASE("advice says that it gave up on a statement that doubles at each step") {
  const test::Database db;
  test::Server server(db.url());
  std::string sql = "WITH c0 AS (SELECT id FROM customers)";
  for (int i = 1; i <= 40; ++i) {
    const std::string last = "c" + std::to_string(i - 1);
    sql += ", c" + std::to_string(i) + " AS (SELECT a.id FROM " + last + " a JOIN " + last + " b USING (id))";
  }
  CHECK(server.warnings(sql + " SELECT sum(id) FROM c40") == "ADVICE_INCOMPLETE");
}

TEST_CASE("UNKNOWN_VALUE warns of a literal that a column cannot hold") {
  const test::Database db;
  test::Server server(db.url());
  const std::string orders = "SELECT id FROM orders WHERE ";
  expect(server, "UNKNOWN_VALUE",
         {orders + "status = 'open'", orders + "'PENDING' <> status", orders + "status IN ('OPEN', 'SHIPED')",
          orders + "status NOT IN ('CANCELED')", orders + "status = ANY (ARRAY['OPEN', 'x'])",
          orders + "status <> ALL ('{OPEN, x}')", orders + "status::text IS DISTINCT FROM 'x'::text",
          orders + "(id, status) = (1, 'x')", "SELECT CASE status WHEN 'Open' THEN 1 END FROM orders",
          "SELECT count(*) FILTER (WHERE status = 'x') FROM orders",
          "WITH o(s) AS (SELECT status FROM orders) SELECT 1 FROM (SELECT * FROM o) p WHERE s = 'x'",
          "SELECT 1 FROM vw_expedientes_resumen WHERE estado = 'en_revision'"});
  expect(server, "",
         {orders + "status = 'OPEN'", orders + "status = ANY ('{OPEN,\"SHIPPED\",NULL}')",
          orders + "lower(status) = 'open'", orders + "status LIKE 'OP%'", orders + "status > 'A'",
          orders + "status::char(1) = 'O'", "SELECT 1 FROM customers WHERE name <> 'Nobody'",
          "SELECT 1 FROM (SELECT lower(status) AS status FROM orders) o WHERE status = 'open'",
          "SELECT 1 FROM (SELECT status FROM orders UNION SELECT 'NONE') o WHERE status = 'NONE'"});
  CHECK(
      message_of(server, orders + "status = 'open'") ==
      "'open' is not a value of orders.status, which holds OPEN, SHIPPED, DELIVERED, CANCELLED. Did you mean 'OPEN'?");
}

TEST_CASE("a column is followed back through a long chain of CTEs") {
  const test::Database db;
  test::Server server(db.url());
  const auto warnings_through = [&](int links) {
    std::string sql = "WITH c0 AS (SELECT status FROM orders)";
    for (int i = 1; i <= links; ++i) sql += ", c" + std::to_string(i) + " AS (TABLE c" + std::to_string(i - 1) + ")";
    return server.warnings(sql + ", unused AS (SELECT FROM c" + std::to_string(links) +
                           " WHERE status = 'x') SELECT 1");
  };
  CHECK(warnings_through(50) == "UNKNOWN_VALUE");
  CHECK(warnings_through(250) == "UNKNOWN_VALUE");
}

TEST_CASE("UNKNOWN_VALUE compares as the column's type does") {
  const test::Database db(R"(
    CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('glad', 'sad');
    CREATE TABLE t (m mood, c char(3), e citext, n numeric, d date); GRANT SELECT ON t TO agent_ro)");
  test::Server server(db.url(),
                      "version: 1\nviews: [{name: t, columns: {c: {values: [a]}, e: {values: [Ab]}, n: {values: [1.50, "
                      "2]}, d: {values: [2026-01-01]}}}]");
  const std::string t = "SELECT 1 FROM t WHERE ";
  expect(server, "",
         {t + "m = 'sad'", t + "c = 'a  '", t + "e = 'AB'", t + "n = 1.5", t + "n = '2.0'", t + "d = 'Jan 1 2026'"});
  expect(server, "UNKNOWN_VALUE", {t + "m::text = 'Sad'", t + "c = 'b'", t + "e = 'b'", t + "n = 3"});
  const test::Json refused = server.select(t + "m = 'Sad'");
  CHECK(refused["error"] == "INVALID_QUERY");
  CHECK(mentions(refused["hint"], "Did you mean 'sad'?"));
  CHECK(server.call("describe_view", {{"name", "t"}})["columns"][0]["values"] == test::Json::array({"glad", "sad"}));
}

TEST_CASE("UNDECLARED_JOIN warns of columns that no declared join connects") {
  const test::Database db;
  test::Server server(db.url());
  expect(
      server, "UNDECLARED_JOIN",
      {"SELECT 1 FROM orders o JOIN shipments s ON s.id = o.id", "SELECT 1 FROM orders JOIN shipments USING (id)",
       "SELECT 1 FROM orders NATURAL JOIN shipments", "SELECT 1 FROM customers c, shipments s WHERE s.order_id = c.id",
       "SELECT 1 FROM orders WHERE id IN (SELECT id FROM shipments)",
       "SELECT 1 FROM orders o WHERE EXISTS (SELECT FROM shipments s WHERE s.id = o.id)",
       "WITH s AS (SELECT id AS n FROM shipments) SELECT 1 FROM orders o JOIN s ON n = o.id"});
  expect(server, "",
         {"SELECT 1" + parcels, "SELECT 1 FROM orders a JOIN orders b USING (customer_id)",
          "SELECT 1 FROM orders a JOIN orders b ON a.due_at = b.created_at",
          "SELECT 1 FROM orders o JOIN customers c ON c.id = o.customer_id AND c.currency = o.currency",
          "SELECT 1 FROM orders o JOIN vw_tramites_estado t ON t.id = o.id",
          "SELECT 1 FROM orders WHERE id IN (SELECT order_id FROM shipments)"});
  CHECK(mentions(message_of(server, "SELECT 1 FROM customers c JOIN shipments s ON s.order_id = c.id"),
                 "links these views by shipments.order_id = orders.id and orders.customer_id = customers.id."));
}

TEST_CASE("two columns that reference one key are a fair join, and describe_view shows both directions") {
  const test::Database db(
      "CREATE TABLE p (id int); CREATE TABLE a (id int, p int); CREATE TABLE b (id int, q int);"
      "GRANT SELECT ON p, a, b TO agent_ro");
  test::Server server(db.url(), R"(
version: 1
views:
  - {name: p, key: [id]}
  - {name: a, key: [id], joins: [{columns: [p], references: p}]}
  - {name: b, key: [q], joins: [{columns: [q], references: p}], examples: [{question: All of it, sql: TABLE b}]}
)");
  expect(server, "", {"SELECT 1 FROM a JOIN b ON a.p = b.q"});
  expect(server, "UNDECLARED_JOIN", {"SELECT 1 FROM a JOIN b ON a.id = b.q"});
  CHECK(server.call("describe_view", {{"name", "p"}})["joins"] == test::Json::parse(R"([
    {"view": "public.a", "cardinality": "one_to_many", "on": "a.p = p.id"},
    {"view": "public.b", "cardinality": "one_to_one", "on": "b.q = p.id"}])"));
  CHECK(server.call("describe_view", {{"name", "a"}})["joins"][0]["cardinality"] == "many_to_one");
  CHECK(server.call("describe_view", {{"name", "b"}})["examples"][0]["sql"] == "TABLE b");
}

}  // namespace advice_test
