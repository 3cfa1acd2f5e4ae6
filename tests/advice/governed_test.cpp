// Advice on views that hide, mask or filter: it still holds, and it tells nothing that a query could not.

#include "tests/advice/store.h"

namespace governed_advice_test {

using namespace test::store;
using test::mentions;

namespace {

const std::string ruled = R"yaml(
version: 1
views:
  - name: buyers
    key: [id]
    unique: [[email], [handle]]
    where: city <> 'Zürich'
    hide: [referrer_id]
    mask: {email: hash, handle: "left(handle, 2)", credit: credit / 200 * 200}
    columns: {handle: {values: [h1, h17]}}
    joins: [{columns: [referrer_id], references: buyers}]
  - name: sales
    key: [id]
    hide: [currency, coupon_id]
    mask: {paid_at: "date_trunc('day', paid_at)"}
    columns: {cents: {unit_column: currency}}
    joins: [{columns: [buyer_id], references: buyers}, {columns: [coupon_id], references: coupons}]
  - {name: parcels, key: [id], show: [sale_id, carrier, grams], joins: [{columns: [sale_id], references: sales}]}
  - {name: coupons, key: [coupon_id]}
  - name: report.open_sales
    sql: >
      SELECT id, buyer_id, coupon_id, cents, items, currency, placed_at, date_trunc('month', placed_at) AS sale_month
      FROM sales WHERE state = 'open' AND currency = 'EUR'
    key: [id]
    columns: {cents: {unit_column: currency}}
    joins: [{columns: [buyer_id], references: buyers}]
)yaml";

}  // namespace

TEST_CASE("each warning holds on views with rules") {
  const test::Database db(tables);
  test::Server server(db.url(), ruled);
  expect(server, "FAN_OUT",
         {"SELECT sum(cents) FROM sales JOIN parcels ON sale_id = id",
          "SELECT sum(credit) FROM buyers b JOIN open_sales ON buyer_id = b.id",
          "SELECT sum(a.credit) FROM buyers a JOIN buyers b USING (handle)"});
  expect(server, "UNDECLARED_JOIN", {"SELECT FROM open_sales JOIN buyers USING (id)"});
  expect(server, "OUTER_JOIN_LOST",
         {"SELECT b.id, count(*) FROM buyers b LEFT JOIN open_sales ON buyer_id = b.id GROUP BY 1",
          "SELECT s.id FROM sales s LEFT JOIN buyers b ON b.id = buyer_id WHERE credit > 100"});
  expect(server, "NULL_COMPARISON",
         {"SELECT id FROM buyers WHERE city NOT IN (SELECT company FROM buyers)",
          "SELECT id FROM buyers WHERE id NOT IN (SELECT coupon_id FROM open_sales)"});
  expect(server, "INTEGER_DIVISION",
         {"SELECT cents / items FROM open_sales", "SELECT sum(credit) / count(*) FROM buyers"});
  expect(server, "PARTIAL_DAY", {"SELECT id FROM open_sales WHERE placed_at <= '2026-03-05'"});
  expect(server, "MIXED_UNITS", {"SELECT sum(cents) FROM open_sales"});
  expect(server, "",
         {"SELECT sum(a.credit) FROM buyers a JOIN buyers b USING (email)",
          "SELECT id FROM sales WHERE id NOT IN (SELECT credit FROM buyers)",
          "SELECT id FROM sales WHERE paid_at <= '2026-03-05'",
          "SELECT id FROM open_sales WHERE sale_month <= '2026-03-01'"});
}

TEST_CASE("no warning names a hidden column") {
  const test::Database db(tables);
  test::Server server(db.url(), ruled);
  CHECK(server.warnings("SELECT sum(cents) FROM sales").empty());
  CHECK(message_of(server, "SELECT FROM sales JOIN coupons ON buyer_id = coupons.coupon_id") ==
        "sales.buyer_id = coupons.coupon_id may pair unrelated rows: the first identifies a row of public.buyers, and "
        "the second a row of public.coupons.");
  CHECK(mentions(message_of(server, "SELECT count(grams) FROM parcels JOIN open_sales ON items = grams"),
                 "count(DISTINCT its key)"));
}

TEST_CASE("a plain value that is compared with tokens gets the same warning, whether or not it is behind one") {
  const test::Database db(tables);
  test::Server server(db.url(), ruled);
  const std::string buyers = "SELECT id FROM buyers WHERE ";
  for (const char* condition : {"email = 'b2@example.org'", "email = 'nobody@example.org'",
                                "lower(email) IN ('b2', 'b3')", "email ILIKE '%@example.org'"}) {
    CAPTURE(condition);
    CHECK(server.warnings(buyers + condition) == "UNKNOWN_VALUE");
    CHECK(message_of(server, buyers + condition) ==
          "buyers.email is masked: it holds tokens, which no plain value matches. Compare it with a token from a "
          "result, or use another column.");
  }
  const std::string token = server.value("SELECT email FROM buyers");
  expect(server, "", {buyers + "email = '" + token + "'", buyers + "email LIKE '" + token.substr(0, 6) + "%'"});
  CHECK(mentions(message_of(server, "SELECT FROM sales JOIN buyers ON buyer_handle = email"),
                 "pairs no rows: only the second holds the tokens"));
}

TEST_CASE("NO_MATCH sees neither a masked column nor a row that is filtered out") {
  const test::Database db(tables);
  test::Server server(db.url(), ruled);
  const std::string buyers = "SELECT id FROM buyers WHERE ";
  expect(server, "",
         {buyers + "handle = 'h17'", buyers + "handle LIKE 'h17%'", buyers + "email = '" + std::string(24, '0') + "'",
          "SELECT FROM (SELECT handle AS h FROM buyers) b WHERE upper(h) = 'H17'"});
  CHECK(mentions(message_of(server, buyers + "city = 'Olso'"), "nearest values are: 'Oslo'"));
  CHECK(server.warnings(buyers + "city = 'Zürich'") == "NO_MATCH");
  CHECK(server.warnings(buyers + "city = 'Zurich'") == "NO_MATCH");
  CHECK_FALSE(mentions(message_of(server, buyers + "city = 'Zurich'"), "Zürich"));
  CHECK(message_of(server, "SELECT id FROM open_sales WHERE currency = 'USD'") ==
        "No row of report.open_sales has currency = 'USD'. If you expected one, look at the column's values first.");
}

}  // namespace governed_advice_test
