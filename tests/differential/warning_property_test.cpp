// For each kind of warning: generates statements with and without the mistake, and asks PostgreSQL whether the answer
// differs from that of a careful version.

#include <fmt/core.h>

#include <iostream>
#include <random>

#include "base/text.h"
#include "tests/advice/store.h"

namespace warning_property_test {

using namespace test::store;

namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }
  template <class Item = std::string>
  Item of(const std::vector<Item>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937 random_;
};

using Pair = std::pair<std::string, std::string>;

struct Case {
  std::string statement;
  std::string is_wrong;  // A SELECT of one boolean.
};

Case compared(const std::string& statement, const std::string& careful) {
  const auto rows = [](const std::string& sql) {
    return fmt::format("(SELECT array_agg(t::text ORDER BY t::text) FROM ({}) t)", sql);
  };
  return {statement, fmt::format("SELECT {} IS DISTINCT FROM {}", rows(statement), rows(careful))};
}

// `pattern` with the one and then the other in place of {0}.
Case varied(const std::string& pattern, const Pair& parts) {
  return compared(fmt::format(fmt::runtime(pattern), parts.first), fmt::format(fmt::runtime(pattern), parts.second));
}

// No mistake may go unwarned, and at most one warning in twenty may be false.
void put_on_trial(const std::string& code, const std::string& catalog_yaml, Case (*generate)(Dice&),
                  const std::string& script = "") {
  constexpr int cases = 600;
  test::Database db(tables + script);
  db.run("SET jit = off; SET timezone = 'UTC'");
  test::Server server(db.url(), catalog_yaml);
  std::array dice{Dice(20260101), Dice(7), Dice(1234567)};
  int wrong = 0;
  std::vector<std::string> false_alarms;
  for (int i = 0; i < cases; ++i) {
    const Case next = generate(dice.at(static_cast<std::size_t>(i) % dice.size()));
    CAPTURE(next.statement);
    const std::string warnings = server.warnings(next.statement);
    REQUIRE_FALSE(test::mentions(warnings, "error"));
    if (db.value(next.is_wrong) == "t") {
      ++wrong;
      CHECK(test::mentions(warnings, code));
    } else if (test::mentions(warnings, code)) {
      false_alarms.push_back(next.statement);
    }
  }
  std::cout << fmt::format("{}: {} statements, {} wrong, {} false alarms\n", code, cases, wrong, false_alarms.size());
  INFO(base::join(false_alarms, "\n"));
  CHECK(wrong > cases / 8);
  CHECK(wrong < cases * 7 / 8);
  CHECK(static_cast<int>(false_alarms.size()) * 19 <= wrong);
}

std::string some_sales(Dice& dice) {
  return dice.of({"sales", "sales", "(SELECT * FROM sales)", "(WITH w AS (SELECT * FROM sales) SELECT * FROM w)"});
}

Case regrouped_or_counted(Dice& dice) {
  const std::string on = dice.of({"b.id = s.buyer_id", "b.handle = s.buyer_handle"});
  const bool has_parcels = dice.below(3) > 0;
  const std::string rows = fmt::format("FROM {} s JOIN buyers b ON {}{}", some_sales(dice), on,
                                       has_parcels ? " JOIN parcels p ON p.sale_id = s.id" : "");
  const auto [table, measure] = dice.of<Pair>({{"s", "s.cents"}, {"s", "s.cents"}, {"b", "b.credit"}});
  const std::string once = fmt::format("(SELECT DISTINCT {}.id, {} AS m {}) x", table, measure, rows);
  const std::string group = dice.of({"b.city", "b.id", "s.state", has_parcels ? "p.carrier" : "s.id"});
  switch (dice.below(5)) {
    case 0:
      return compared(
          fmt::format("SELECT sum(n) FROM (SELECT count(DISTINCT {}.id) n {} GROUP BY {}) x", table, rows, group),
          "SELECT count(*) FROM " + once);
    case 1:
      return compared(fmt::format("SELECT DISTINCT sum(sum({})) OVER () {} GROUP BY {}", measure, rows, group),
                      "SELECT sum(m) FROM " + once);
    case 2:
      return compared(fmt::format("SELECT sum({}{}) {}", dice.of({"", "DISTINCT "}), measure, rows),
                      "SELECT sum(m) FROM " + once);
    case 3:
      return varied("SELECT count({0}) FILTER (WHERE s.cents > 500) " + rows, {"*", "DISTINCT s.id"});
    default:
      return varied(fmt::format("SELECT count({{0}}) AS {} {}", table == "s" ? "n_sales" : "buyer_count", rows),
                    {"*", "DISTINCT " + table + ".id"});
  }
}

// The same tables, but with no id in common: a join of unrelated ids finds nothing there.
const std::string ids_apart = R"(
  CREATE SCHEMA apart;
  CREATE VIEW apart.buyers AS SELECT id + 1000 AS id, referrer_id + 1000 AS referrer_id, handle FROM buyers;
  CREATE VIEW apart.coupons AS SELECT coupon_id + 2000 AS coupon_id FROM coupons;
  CREATE VIEW apart.parcels AS SELECT id + 3000 AS id, sale_id + 4000 AS sale_id FROM parcels;
  CREATE VIEW apart.sales AS
    SELECT id + 4000 AS id, buyer_id + 1000 AS buyer_id, coupon_id + 2000 AS coupon_id, buyer_handle FROM sales;)";

Case joined(Dice& dice) {
  const std::vector<Pair> ids{{"buyers", "id"},         {"buyers", "referrer_id"}, {"sales", "buyer_id"},
                              {"coupons", "coupon_id"}, {"sales", "coupon_id"},    {"sales", "id"},
                              {"parcels", "sale_id"},   {"parcels", "id"}};
  const bool is_undeclared = dice.below(8) == 0;
  const Pair a = is_undeclared ? Pair{"buyers", "handle"} : dice.of(ids);
  const Pair b = is_undeclared ? Pair{"sales", "buyer_handle"} : dice.of(ids);
  const std::string form =
      dice.of({"{0} a JOIN {2} b ON a.{1} = b.{3}", "{0} a, {2} b WHERE b.{3} = a.{1}",
               "{0} WHERE {1} IN (SELECT {3} FROM {2})", "{0} a JOIN (SELECT {3} AS k FROM {2}) b ON k = a.{1}"});
  return varied(
      "SELECT count(*) FROM " + fmt::format(fmt::runtime(form), "{0}." + a.first, a.second, "{0}." + b.first, b.second),
      {"public", "apart"});
}

Case with_literal(Dice& dice) {
  const std::string literal = dice.of({"'open'", "'paid'", "'void'", "'Open'", "'payed'", "'void '"});
  const std::string test = dice.of({"state = {}", "{} <> state", "state IN ('paid', {})", "state = ANY (ARRAY[{}])",
                                    "CASE state WHEN {} THEN true END"});
  return {fmt::format("SELECT count(*) FROM {} s WHERE {}", some_sales(dice), fmt::format(fmt::runtime(test), literal)),
          fmt::format("SELECT {} NOT IN (SELECT state FROM sales)", literal)};
}

Case with_nulls(Dice& dice) {
  if (dice.below(6) == 0) {
    return varied("SELECT count(*) FROM buyers WHERE " + dice.of({"company", "referrer_id"}) + " {0}",
                  dice.of<Pair>({{"= NULL", "IS NULL"}, {"<> NULL", "IS NOT NULL"}, {"IS NULL", "IS NULL"}}));
  }
  const std::string column = dice.of({"s.coupon_id", "s.coupon_id", "s.buyer_id", "s.id", "b.referrer_id", "b.id"});
  const std::string value =
      fmt::format(fmt::runtime(dice.of({"{}", "{}", "{} + 1", "{}::bigint", "coalesce({}, 0)"})), column);
  std::string list = fmt::format(
      "SELECT {} AS v FROM buyers b {} JOIN {} s ON s.buyer_id = b.id {} WHERE {}", value, dice.of({"", "LEFT"}),
      some_sales(dice), dice.of({"", "", "", "JOIN coupons c ON c.coupon_id = s.coupon_id"}),
      dice.of({"true", "credit > 100", "cents > 300", column + " IS NOT NULL", column + " > 1 OR credit > 100"}));
  list = fmt::format(fmt::runtime(dice.of({"{}", "{}", "SELECT * FROM ({}) l", "{} UNION SELECT 1"})), list);
  return varied("SELECT count(*) FROM generate_series(1, 300) n WHERE {0}",
                {fmt::format("n {} ({})", dice.of({"NOT IN", "<> ALL"}), list),
                 fmt::format("NOT EXISTS (SELECT FROM ({}) l WHERE v = n)", list)});
}

Case with_outer_join(Dice& dice) {
  const std::string rows = fmt::format(fmt::runtime(dice.of({"FROM buyers b LEFT JOIN {} s ON s.buyer_id = b.id",
                                                             "FROM {} s RIGHT JOIN buyers b ON s.buyer_id = b.id"})),
                                       some_sales(dice));
  const auto test = [&] {
    return dice.of({"cents > 300", "state IN ('open', 'paid')", "upper(state) LIKE 'P%'", "NOT items = 3",
                    "kg BETWEEN 1 AND 8", "credit > 100", "credit > 100", "coalesce(cents, 0) < 700",
                    "state IS DISTINCT FROM 'void'", "(items > 4) IS NOT TRUE", "NOT (cents > 900 OR items = 2)"});
  };
  if (dice.below(4) == 0) {
    return varied(fmt::format("SELECT {0}, count({{0}}) {1} {2} GROUP BY 1 {3}", dice.of({"b.id", "b.email"}), rows,
                              dice.of({"", "", "WHERE credit > 100", "WHERE s.id IS NOT NULL"}),
                              dice.of({"", "", "HAVING count(*) > 1"})),
                  {dice.of({"*", "*", "1", "s.cents"}), "s.id"});
  }
  std::string condition = test();
  if (dice.below(2) == 0) {
    condition += dice.of({" AND ", " OR "});
    condition += test();
  }
  const std::string statement = fmt::format("SELECT b.id, s.id AS sale {} WHERE {}", rows, condition);
  return {statement, fmt::format("SELECT count(*) = count(sale) FROM ({}) t", statement)};
}

Case with_division(Dice& dice) {
  const bool is_grouped = dice.below(2) == 0;
  // The two sides share no column, or one might be a multiple of the other.
  const auto operand = [&](const std::vector<std::string>& values) {
    std::string value = dice.of(values);
    if (is_grouped) value = fmt::format("{}({})", dice.of({"sum", "sum", "max", "avg", "count"}), value);
    return fmt::format(fmt::runtime(dice.of({"({})", "({})", "nullif({}, 0)", "(101 * ({}))", "(1.0 * ({}))"})), value);
  };
  const std::string a = operand({"cents", "bytes", "kg", "cents + 1", "cents::numeric", "length(buyer_handle)"});
  const std::string b = operand({"items", "(due_on - date '2026-02-02')", "CASE WHEN id > 9 THEN items ELSE 7 END",
                                 "CASE WHEN id > 9 THEN items ELSE 0.7 END", "coalesce(coupon_id, 9)"});
  const std::string rows = fmt::format("FROM {} s{}", some_sales(dice), is_grouped ? " GROUP BY buyer_id" : "");
  return varied(dice.below(3) > 0
                    ? fmt::format("SELECT round({}{{0}} / {}, 9) {}", a, b, rows)
                    : fmt::format("SELECT round(a{{0}} / b, 9) FROM (SELECT {} AS a, {} AS b {}) t", a, b, rows),
                {"", "::numeric"});
}

Case with_upper_bound(Dice& dice) {
  const std::string value =
      dice.of({"placed_at", "paid_at", "due_on", "placed_at::date", "date_trunc('day', paid_at)", "due_on::timestamp",
               "date_trunc('hour', placed_at)", "(paid_at AT TIME ZONE 'UTC')", "(placed_at + interval '2 h')"});
  const std::string bound =
      fmt::format(fmt::runtime(dice.of({"'2026-03-0{}'", "DATE '2026-03-0{}'", "'2026-03-0{}'::timestamp",
                                        "make_date(2026, 3, {})", "TIMESTAMP '2026-03-0{} 12:30'", "due_on"})),
                  2 + dice.below(7));
  const std::string test = dice.of({"{0} <= {1}", "{1} >= {0}", "{0} BETWEEN '2026-01-01' AND {1}"});
  return varied("SELECT count(*) FROM " + some_sales(dice) + " s WHERE {0}",
                {fmt::format(fmt::runtime(test), value, bound),
                 fmt::format("CASE WHEN {1}::timestamp::time = '00:00' THEN {0}::date <= {1} ELSE {0} <= {1} END",
                             value, bound)});
}

Case with_amounts(Dice& dice) {
  const std::string rows = fmt::format(
      "FROM {} s JOIN buyers b ON b.id = s.buyer_id JOIN rates r ON r.currency = s.currency WHERE {}", some_sales(dice),
      dice.of({"true", "true", "items > 3", "s.currency = 'EUR'", "r.currency IN ('USD')", "s.id = 7"}));
  const std::string group = dice.of({"1", "state", "city", "b.id", "s.currency", "r.currency", "s.id"});
  const auto [amount, unit] = dice.of<Pair>({{"cents", "s.currency"},
                                             {"cents * items", "s.currency"},
                                             {"cents / 100.0", "s.currency"},
                                             {"cents * worth", "1"}});
  const std::string aggregate = dice.of({"sum", "avg", "max"});
  return {fmt::format(fmt::runtime(dice.of({"SELECT {0}, {1}({2}) {3} GROUP BY 1",
                                            "SELECT {1}(m) FROM (SELECT {0} AS g, {2} AS m {3}) t GROUP BY g",
                                            ("SELECT {1}(m) FROM (SELECT {0} AS g, sum({2}) AS m {3} GROUP BY 1, "
                                             "s.currency) t GROUP BY g")})),
                      group, aggregate, amount, rows),
          fmt::format("SELECT EXISTS (SELECT {} {} GROUP BY 1 HAVING count(DISTINCT {}) > 1)", group, rows, unit)};
}

Case with_text(Dice& dice) {
  auto [column, text] = dice.of<Pair>(
      {{"city", "Oslo"}, {"city", "New York"}, {"company", "Firm 2"}, {"email", "b7@example.org"}, {"handle", "h12"}});
  if (const std::size_t at = dice.below(text.size()); dice.below(2) == 0) text.replace(at, 1, dice.of({"", "x", "'"}));
  const std::string literal = policy::quote_literal(text);
  const std::string test = fmt::format(
      fmt::runtime(dice.of({"{0} = {1}", "{0} IN ({1})", "lower({0}) = {1}", "{0} LIKE {1}", "{0} ILIKE {1}"})), column,
      literal);
  const std::string rows = fmt::format("FROM {} b WHERE {} AND ({})", dice.of({"buyers", "(SELECT * FROM buyers)"}),
                                       dice.of({"true", "true", "id < 0"}), test + dice.of({"", "", " OR id = 1"}));
  return {fmt::format("SELECT {} {}", dice.of({"id", "count(*)", "sum(credit)"}), rows),
          fmt::format("SELECT NOT EXISTS (SELECT {}) AND NOT EXISTS (SELECT FROM buyers WHERE {})", rows, test)};
}

}  // namespace

TEST_CASE("PostgreSQL judges FAN_OUT on totals and counts") {
  put_on_trial("FAN_OUT", catalog(), regrouped_or_counted);
}
TEST_CASE("PostgreSQL judges UNDECLARED_JOIN") { put_on_trial("UNDECLARED_JOIN", catalog(), joined, ids_apart); }
TEST_CASE("PostgreSQL judges UNKNOWN_VALUE") {
  put_on_trial("UNKNOWN_VALUE", catalog("columns: {state: {values: [open, paid, void]}}"), with_literal);
}
TEST_CASE("PostgreSQL judges NULL_COMPARISON") { put_on_trial("NULL_COMPARISON", catalog(), with_nulls); }
TEST_CASE("PostgreSQL judges OUTER_JOIN_LOST") { put_on_trial("OUTER_JOIN_LOST", catalog(), with_outer_join); }
TEST_CASE("PostgreSQL judges INTEGER_DIVISION") { put_on_trial("INTEGER_DIVISION", catalog(), with_division); }
TEST_CASE("PostgreSQL judges PARTIAL_DAY") { put_on_trial("PARTIAL_DAY", catalog(), with_upper_bound); }
TEST_CASE("PostgreSQL judges MIXED_UNITS") { put_on_trial("MIXED_UNITS", catalog(with_units), with_amounts); }
TEST_CASE("PostgreSQL judges NO_MATCH") { put_on_trial("NO_MATCH", catalog(), with_text); }

}  // namespace warning_property_test
