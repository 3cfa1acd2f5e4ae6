#include "tests/advice/store.h"

namespace mistakes_test {

using namespace test::store;
using test::mentions;

TEST_CASE("FAN_OUT sees overlapping groups, DISTINCT as a cure, and counts of the coarser side") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog());
  const std::string sent = " FROM sales s JOIN parcels p ON p.sale_id = s.id";
  const std::string per_carrier = "(SELECT carrier, count(DISTINCT s.id) n" + sent + " GROUP BY 1) x";
  expect(
      server, "FAN_OUT",
      {"SELECT sum(n) FROM " + per_carrier,
       "WITH w AS (SELECT * FROM " + per_carrier + ") SELECT sum(coalesce(b.n, 0)) FROM w a JOIN w b USING (carrier)",
       "SELECT sum(t) FROM (SELECT sum(n) t FROM " + per_carrier + " GROUP BY carrier) y",
       "SELECT sum(sum(cents)) OVER ()" + sent + " GROUP BY p.id", "SELECT sum(DISTINCT cents)" + sent,
       "SELECT avg(DISTINCT grams)" + sent, "SELECT count(*) AS sales" + sent,
       "SELECT count(1) AS \"NumberOfSales\"" + sent, "SELECT state, sum(1) AS sale_count" + sent + " GROUP BY 1",
       "SELECT count(*) FILTER (WHERE cents > 500)" + sent,
       R"(SELECT count(CASE WHEN cents > 500 THEN 1 END)
          FROM buyers b JOIN sales s ON b.id = buyer_id JOIN parcels ON s.id = sale_id)",
       "SELECT sum(CASE WHEN state = 'open' THEN 1 ELSE 0 END) AS n" + sent,
       "SELECT sum(credit) FROM buyers JOIN sales ON buyer_handle = handle"});
  expect(server, "",
         {"SELECT max(n), avg(n) FROM " + per_carrier, "SELECT sum(n) FROM " + per_carrier + " WHERE carrier = 'DHL'",
          "SELECT sum(n) FROM (SELECT count(DISTINCT s.id) n" + sent + " GROUP BY state) x",
          "SELECT sum(sum(grams)) OVER ()" + sent + " GROUP BY carrier",
          "SELECT sum(DISTINCT cents)" + sent + " GROUP BY s.id", "SELECT sum(DISTINCT cents) FROM sales",
          "SELECT sum(DISTINCT s.id * 10000 + cents) - sum(DISTINCT s.id * 10000)" + sent,
          "SELECT count(*) AS parcels, count(*) AS sale_parcels, count(*) AS parcels_per_sale, count(*) AS n" + sent,
          "SELECT count(*) FILTER (WHERE state = 'open') AS parcels_open" + sent,
          "SELECT count(*) FILTER (WHERE carrier = 'DHL')" + sent,
          "SELECT count(*) FILTER (WHERE city = 'Oslo') FROM sales JOIN buyers b ON b.id = buyer_id",
          "SELECT sum(cents) FROM buyers JOIN sales ON buyer_handle = handle"});

  CHECK(mentions(message_of(server, "SELECT count(*) AS sales" + sent), "Use count(DISTINCT s.id)"));
  CHECK(mentions(message_of(server,
                            "SELECT sum(percent) FROM buyers b JOIN buyers friend ON friend.referrer_id = b.id "
                            "JOIN sales s ON s.buyer_id = friend.id JOIN coupons USING (coupon_id) GROUP BY b.id"),
                 "each row of public.coupons once for every matching row of public.sales s."));
  CHECK(message_of(server, "SELECT sum(n) FROM " + per_carrier) ==
        "The sum of these groups is likely wrong: they overlap, since the join to public.parcels p can put one row of "
        "public.sales s in several. Take the total from public.sales s without that join.");
  CHECK(message_of(server, "SELECT avg(sum) FROM (SELECT buyer_id, sum(grams)" + sent +
                               " GROUP BY 1) spent JOIN sales USING (buyer_id)") ==
        "The avg of spent.sum is likely wrong: the join repeats each row of spent once for every matching row of "
        "public.sales. Aggregate public.sales in a subquery before joining, or only test it with EXISTS.");
}

TEST_CASE("UNDECLARED_JOIN needs both sides to identify rows of different views") {
  const test::Database db(tables + R"(
    CREATE TABLE notes (id int, subject_id int, subject_type text, writer int, sale_id int);
    CREATE TABLE profiles (buyer_id int, coupon_id int); CREATE TABLE late_sales (id int, buyer_id int);
    CREATE TABLE policy (policy_identifier int, buyer_id int); CREATE TABLE premium (policy_identifier int, buyer_id int);
    CREATE TABLE stock (id int); GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)");
  const std::string of_buyers = "joins: [{columns: [buyer_id], references: buyers}]}\n";
  test::Server server(
      db.url(), catalog() + "  - {name: notes, key: [id], joins: [{columns: [subject_id], references: sales}]}\n" +
                    "  - {name: profiles, key: [buyer_id], joins: [{columns: [coupon_id], references: coupons}]}\n" +
                    "  - {name: stock, key: [id]}\n  - {name: late_sales, key: [id], " + of_buyers +
                    "  - {name: policy, key: [policy_identifier], " + of_buyers +
                    "  - {name: premium, key: [policy_identifier], " + of_buyers);
  expect(server, "UNDECLARED_JOIN",
         {"SELECT FROM parcels JOIN sales USING (id)", "SELECT FROM coupons c JOIN buyers b ON b.id = c.coupon_id",
          "SELECT FROM sales JOIN stock ON stock.id = buyer_id",
          "SELECT FROM sales a JOIN sales b ON a.id = b.buyer_id", "SELECT FROM late_sales JOIN buyers USING (id)"});
  expect(
      server, "",
      {"SELECT FROM notes JOIN buyers b ON b.id = writer", "SELECT FROM notes JOIN buyers b ON b.id = subject_id",
       "SELECT FROM notes JOIN parcels USING (sale_id)", "SELECT FROM profiles JOIN buyers b ON b.id = buyer_id",
       "SELECT FROM profiles JOIN sales USING (buyer_id)", "SELECT FROM policy JOIN premium USING (policy_identifier)",
       "SELECT FROM late_sales JOIN sales USING (id)", "SELECT FROM stock JOIN sales USING (id)",
       "SELECT FROM buyers JOIN parcels ON carrier = city", "SELECT FROM sales JOIN rates USING (currency)"});
}

TEST_CASE("NULL_COMPARISON warns of a test that a NULL defeats") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog());
  const std::string buyers = "SELECT id FROM buyers b WHERE ";
  expect(server, "NULL_COMPARISON",
         {buyers + "company = NULL", buyers + "NULL::text != company", buyers + "id NOT IN (1, NULL)",
          buyers + "referrer_id IN (1, NULL)", buyers + "id <> ALL (ARRAY[1, NULL])",
          "SELECT CASE company WHEN NULL THEN 1 END FROM buyers", buyers + "id NOT IN (SELECT referrer_id FROM buyers)",
          buyers + "id <> ALL (SELECT 1 UNION SELECT referrer_id FROM buyers)",
          buyers + "city NOT IN (SELECT lower(company) FROM buyers)",
          buyers + "id NOT IN (SELECT buyer_id FROM buyers c LEFT JOIN sales s ON s.buyer_id = c.id)",
          buyers + "id NOT IN (SELECT referrer_id FROM buyers_view)"});
  expect(server, "",
         {buyers + "company IS NOT DISTINCT FROM NULL", buyers + "company NOT IN ('Firm 1')",
          buyers + "id IN (SELECT referrer_id FROM buyers)", buyers + "id NOT IN (SELECT buyer_id FROM sales)",
          buyers + "id NOT IN (SELECT referrer_id FROM buyers WHERE referrer_id IS NOT NULL)",
          buyers + "id NOT IN (SELECT coalesce(referrer_id, 0) FROM buyers)",
          buyers + "id NOT IN (SELECT referrer_id FROM buyers WHERE referrer_id = b.id)",
          buyers + "credit NOT IN (SELECT coupon_id FROM sales JOIN coupons USING (coupon_id))",
          buyers + "id NOT IN (SELECT credit FROM buyers_view)", buyers + "id NOT IN (SELECT id FROM buyers_view)"});
  CHECK(message_of(server, buyers + "b.company <> NULL") ==
        "b.company <> NULL is never true, whatever the value. Write b.company IS NOT NULL.");
}

TEST_CASE("OUTER_JOIN_LOST warns when the unmatched rows are removed or counted") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog());
  const std::string bought = " FROM buyers b LEFT JOIN sales s ON s.buyer_id = b.id";
  const std::string offers = " FROM sales LEFT JOIN coupons USING (coupon_id)";
  expect(
      server, "OUTER_JOIN_LOST",
      {"SELECT b.id" + bought + " WHERE state = 'open'", "SELECT b.id" + bought + " WHERE NOT cents + 1 > 500",
       "SELECT b.id FROM sales s RIGHT JOIN buyers b ON s.buyer_id = b.id WHERE extract(day FROM placed_at) IN (1, 2)",
       "SELECT b.id" + bought + " JOIN parcels ON sale_id = s.id",
       "SELECT b.id" + bought + " LEFT JOIN coupons USING (coupon_id) WHERE percent = 7",
       "SELECT id" + offers + " WHERE percent <> 7", "SELECT b.id, count(*)" + bought + " GROUP BY 1",
       "SELECT b.id" + bought + " GROUP BY 1 HAVING count(1) < 2",
       ("SELECT d, count(*) FROM generate_series(date '2026-03-01', '2026-03-20', '1 day') d "
        "LEFT JOIN sales ON due_on = d GROUP BY 1")});
  expect(server, "",
         {"SELECT b.id" + bought + " AND state = 'open' WHERE credit > 100",
          "SELECT count(*)" + bought + " WHERE s.id IS NULL",
          "SELECT count(*)" + bought + " WHERE s.id IS NOT NULL AND cents > 5",
          "SELECT b.id" + bought + " WHERE state = 'open' OR s.id IS NULL",
          "SELECT b.id" + bought + " WHERE coalesce(cents, 0) < 500",
          "SELECT b.id" + bought + " WHERE state IS DISTINCT FROM 'open'", "SELECT id" + offers + " WHERE percent = 7",
          "SELECT s.id FROM sales s LEFT JOIN buyers b ON b.id = buyer_id WHERE credit > 100",
          "SELECT state, count(*)" + offers + " GROUP BY 1", "SELECT state, count(*)" + bought + " GROUP BY 1",
          "SELECT b.id, count(*), count(s.id)" + bought + " GROUP BY 1", "SELECT count(*) OVER ()" + bought,
          "SELECT b.id, count(*) FILTER (WHERE cents > 500)" + bought + " GROUP BY 1",
          "SELECT b.id, count(*)" + bought + " GROUP BY 1 HAVING count(*) > 1",
          "SELECT count(*) FROM buyers LEFT JOIN (SELECT DISTINCT buyer_id FROM sales) s ON buyer_id = id"});
  CHECK(mentions(message_of(server, "SELECT b.id, count(*)" + bought + " GROUP BY 1"), "write count(s.buyer_id)."));

  // In the second join's ON, the condition would leave every sale in the result.
  const std::string chained = "SELECT b.id" + bought + " LEFT JOIN parcels ON sale_id = s.id WHERE grams > 50";
  CHECK(server.warnings(chained) == "OUTER_JOIN_LOST");
  CHECK(mentions(message_of(server, chained), "join and filter the optional views in one subquery"));
  CHECK(mentions(message_of(server, "SELECT b.id" + bought + " WHERE cents > 5"), "filter in ON"));
}

TEST_CASE("INTEGER_DIVISION warns of a ratio, and not of a division that is meant to be whole") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog());
  const auto of_sales = [](const std::string& value) { return "SELECT " + value + " FROM sales"; };
  expect(server, "INTEGER_DIVISION",
         {of_sales("100 * count(*) FILTER (WHERE items > 3) / count(*)"), of_sales("sum(cents) / nullif(count(*), 0)"),
          of_sales("cents / items * 100.0"), of_sales("(cents / 100)::numeric"), of_sales("round(cents / 100, 2)"),
          of_sales("sum(cents) / 12 AS monthly_avg"), of_sales("kg * (15 / 100)"),
          of_sales("count(*) / (SELECT count(*) FROM buyers)"),
          "WITH t AS (SELECT count(*) a, sum(items) b FROM sales) SELECT a / b FROM t"});
  expect(server, "",
         {of_sales("cents / 100 AS euros"), of_sales("bytes / (1024 * 1024)"), of_sales("cents / 10 * 10 AS rate_band"),
          of_sales("sum(bytes) / count(*)"), of_sales("100.0 * cents / items"), of_sales("cents::float / items"),
          of_sales("floor(cents / items)"), of_sales("(cents / items)::int"), of_sales("cents / items, cents % items"),
          of_sales("(cents + items - 1) / items"), of_sales("(paid_at - placed_at) / items")});
  CHECK(mentions(message_of(server, of_sales("sum(cents) / count(*)")), "sum(cents) / count(*) divides whole numbers"));
  CHECK(mentions(message_of(server, of_sales("count(*) / count(DISTINCT state)")), "count(*) / count(DISTINCT state)"));
}

TEST_CASE("PARTIAL_DAY warns of a bare date as a timestamp's inclusive upper bound") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog());
  const std::string sales = "SELECT id FROM sales WHERE ";
  expect(server, "PARTIAL_DAY",
         {sales + "placed_at BETWEEN '2026-03-01' AND '2026-03-05'", sales + "DATE '2026-03-05' >= paid_at",
          sales + "paid_at AT TIME ZONE 'UTC' <= 'March 5, 2026'", sales + "placed_at <= due_on",
          sales + "paid_at <= current_date", sales + "placed_at NOT BETWEEN '2026-03-01' AND '2026-03-05'"});
  expect(server, "",
         {sales + "placed_at < '2026-03-05'", sales + "placed_at >= '2026-03-05'", sales + "due_on <= '2026-03-05'",
          sales + "placed_at::date <= '2026-03-05'", sales + "date_trunc('day', paid_at) <= '2026-03-05'",
          sales + "placed_at <= '2026-03-05 23:59:59'", sales + "paid_at <= now()", sales + "paid_at <= '9999-12-31'"});
  CHECK(mentions(message_of(server, sales + "placed_at <= '2026-03-05'"), "write placed_at < '2026-03-05'::date + 1;"));
}

TEST_CASE("MIXED_UNITS follows an amount until its unit is settled or converted") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog(with_units));
  expect(server, "MIXED_UNITS",
         {"SELECT sum(cents) FROM sales", "SELECT avg(cents * items / 100.0) FROM sales GROUP BY state",
          "SELECT max(cents) FROM sales WHERE currency IN ('EUR', 'USD')",
          "SELECT sum(cents) FROM sales GROUP BY ROLLUP (currency)", "SELECT sum(cents) OVER () FROM sales",
          "SELECT sum(sum(cents)) OVER () FROM sales GROUP BY currency",
          "WITH t AS (SELECT sum(cents) c FROM sales GROUP BY currency) SELECT sum(c) FROM t"});
  expect(server, "",
         {"SELECT sum(cents) FROM sales GROUP BY currency", "SELECT sum(cents) FROM sales GROUP BY lower(currency)",
          "SELECT sum(cents) FROM sales WHERE currency = 'EUR'", "SELECT sum(cents) FROM sales GROUP BY id",
          "SELECT sum(cents) FILTER (WHERE currency = 'EUR'), count(cents), sum(items) FROM sales",
          "SELECT sum(CASE currency WHEN 'USD' THEN cents * 0.9 ELSE cents END) FROM sales",
          "SELECT sum(cents * worth) FROM sales LEFT JOIN rates USING (currency)",
          "SELECT sum(cents * (SELECT worth FROM rates WHERE currency = s.currency)) FROM sales s",
          "SELECT sum((cents > 500)::int), avg((cents - 9.0) / cents) FROM sales",
          "SELECT sum(cents) OVER (PARTITION BY currency) FROM sales"});
  CHECK(mentions(message_of(server, "SELECT sum(cents) FROM sales"), "Group by currency"));
}

TEST_CASE("no warning names a column that the role may not read") {
  const test::Database db(tables + R"(
    REVOKE SELECT ON sales, parcels FROM agent_ro; GRANT SELECT (id, cents) ON sales TO agent_ro;
    GRANT SELECT (id) ON parcels TO agent_ro)");
  test::Server server(db.url(), catalog(with_units));
  CHECK(server.warnings("SELECT sum(cents) FROM sales").empty());
  CHECK(message_of(server, "SELECT FROM sales JOIN parcels USING (id)") ==
        "sales.id = parcels.id may pair unrelated rows: the first identifies a row of public.sales, and the second a "
        "row of public.parcels.");
}

}  // namespace mistakes_test
