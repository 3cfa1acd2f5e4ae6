#include "tests/metrics/trade.h"

namespace test::trade {
namespace {

std::string column_names(const Json& result) {
  std::string names;
  for (const Json& column : result.at("columns"))
    names += (names.empty() ? "" : " ") + column["name"].get<std::string>();
  return names;
}

TEST_CASE("a period is each metric's own, in the catalog's zone", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views + "  - {name: refunded_by_sale, view: refunds, sql: sum(total), time: sales.at}");
  CHECK(rows(server, R"({"metrics": ["sold", "refunded", "refunded_by_sale"], "by": ["month"]})") ==
        R"([["2026-02-01",30,1,7],["2026-03-01",null,6,null],["2026-04-01",120,null,null]])");
  CHECK(rows(server, R"({"metrics": ["sold"], "by": ["Quarter"]})") == R"([["2026-01-01",30],["2026-04-01",120]])");
  CHECK(rows(server, R"({"metrics": ["sold"], "by": ["week"], "limit": 1})") == R"([["2026-01-26",10]])");
  CHECK(rows(server, R"({"metrics": ["sold", "refunded"], "where": "day = '2026-02-01'"})") == "[[10,1]]");
  CHECK(rows(server, R"({"metrics": ["sold"], "where": "year BETWEEN '2025-06-01' AND date '2026-01-01'"})") ==
        "[[150]]");
  CHECK(rows(server, R"({"metrics": ["sold"], "where": "month < '2026-02-02'"})") == "[[30]]");
  CHECK(mentions(ask(server, R"({"metrics": ["sold"], "where": "month >= '2026-04-01'"})")["sql"],
                 "sales.at >= '2026-03-31'"));
  // Under coalesce, a period gets no bounds.
  for (const std::string period : {"week", "month", "quarter"}) {
    for (const std::string bound : {"< '2026-02-01'", "<= '2026-02-01'", "> '2026-01-01'", ">= '2026-01-02'",
                                    "< '2026-01-26'", "BETWEEN '2026-01-26' AND '2026-03-15'"}) {
      const auto sold_in = [&](const std::string& where) {
        return server.call("query_metrics", {{"metrics", {"sold"}}, {"where", where + bound}}).at("rows");
      };
      CAPTURE(period, bound);
      CHECK(sold_in(period + " ") == sold_in("coalesce(" + period + ") "));
    }
  }
  expect_refusal(server, R"({"metrics": ["sold", "notes"], "by": ["day"]})", "These have a time: sold, refunded");
  expect_refusal(server, R"({"metrics": ["sold"], "by": ["day", "year"]})", "more than one period");
}

TEST_CASE("a period is compared only with a date that it can be", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views);
  for (const auto& [where, words] : std::vector<std::pair<std::string, std::string>>{
           {"year = 2026", "year = '2026-01-01'"},
           {"total > 0 OR month BETWEEN '2026-01' AND '2026-03'", "month is the date of its first day"},
           {"week = '2026-02-01'", "that day is '2026-01-26'"},
           {"month = date '2026-02-28'", "that day is '2026-02-01'"},
           {"quarter IN ('2026-01-01', '2026-06-30')", "that day is '2026-04-01'"},
           {"year = '2026-12-31'", "that day is '2026-01-01'"}}) {
    expect_refusal(server, Json{{"metrics", {"sold"}}, {"where", where}}.dump(), words);
  }
  CHECK(rows(server, R"({"metrics": ["sold"], "where": "extract(month FROM month) = 4 AND day + 1 > week"})") ==
        "[[120]]");
}

TEST_CASE("a text that no row has is pointed out", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views);
  const Json result = ask(server, R"({"metrics": ["sold", "notes"], "where": "staff.name = 'ben'"})");
  CHECK(result["rows"].dump() == "[[null,0]]");
  REQUIRE(result["warnings"].size() == 1);
  CHECK(mentions(result["warnings"][0]["message"], "the nearest values are: 'Ben'"));
}

TEST_CASE("the caller or the catalog chooses between paths", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views + "  - {name: billed, view: sales, sql: sum(total), dimensions: [sales.bill_to.name]}");
  expect_refusal(server, R"({"metrics": ["refunded"], "by": ["towns.name"]})",
                 "sales.bill_to.name or sales.ship_to.name");
  expect_refusal(server, R"({"metrics": ["sold"], "where": "towns.name = 'Aachen'"})", "sales.bill_to.name");
  const Json both = ask(server, R"({"metrics": ["sold", "refunded"], "by": ["sales.bill_to.name", "sales.ship_to.name"],
                                    "where": "sales.bill_to.name = 'Aachen'"})");
  CHECK(column_names(both) == "bill_to_name ship_to_name sold refunded");
  CHECK(both["rows"].dump() == R"([["Aachen","Aachen",20,null],["Aachen","Bilbao",10,7]])");
  CHECK(rows(server, R"({"metrics": ["billed"], "by": ["towns.name"]})") ==
        R"([["Aachen",30],["Bilbao",40],[null,80]])");
  expect_refusal(server, R"({"metrics": ["billed"], "by": ["sales.ship_to.name"]})", "can take sales.bill_to.name");
  CHECK(rows(server, R"({"metrics": ["sold"], "by": ["trade.staff.boss_id.name"]})") == R"([["Ana",70],[null,80]])");
  expect_refusal(server, R"({"metrics": ["sold"], "by": ["staff.staff.name"]})", "boss_id, staff_by_boss_id");
}

TEST_CASE("what would take a guess is refused, with what can be asked", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views);
  expect_refusal(server, R"({"metrics": ["sodl"]})", "sold");
  expect_refusal(server, R"({"metrics": ["invoiced"]})", "sold (of trade.sales; by period): What was invoiced.");
  expect_refusal(server, R"({"metrics": []})", "sold, refunded, notes");
  expect_refusal(server, R"({"metrics": [1]})", "a list of texts");
  expect_refusal(server, R"({"metrics": ["sold"], "by": ["weather.sky"]})", "columns of trade.sales, trade.staff");
  expect_refusal(server, R"({"metrics": ["sold"], "by": ["staff.nmae"]})", "Did you mean name?");
  expect_refusal(server, R"({"metrics": ["sold"], "by": ["name"]})", "staff.name or towns.name");
  expect_refusal(server, R"({"metrics": ["sold", "refunded"], "by": ["currency"]})",
                 "sales.currency or refunds.currency");
  expect_refusal(server, R"({"metrics": ["sold"], "by": ["total) FROM x --"]})", "has a column");
  expect_refusal(server, R"({"metrics": ["notes"], "by": ["refunds.reason"]})", "no usable key");
  expect_refusal(server, R"({"metrics": ["sold"], "order_by": ["total"]})", "Its columns are sold.");
  expect_refusal(server, R"({"metrics": ["sold"], "where": "sold > 9"})", "sold is a metric");
  expect_refusal(server, R"({"metrics": ["sold"], "limit": 0})", "at least 1");
  CHECK(rows(server, R"({"metrics": ["notes"], "where": "refunds.reason = 'late'"})") == "[[2]]");
}

TEST_CASE("names, order and limit are taken as models write them", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views);
  CHECK(rows(server, R"({"metrics": "Sold", "by": "[\"sales.Channel\"]", "order_by": "sales.Channel DESC"})") ==
        R"([["web",130],["shop",20]])");
  CHECK(
      rows(server,
           R"({"metrics": ["refunded", "sold"], "by": ["\"Channel\""], "order_by": ["refunded desc"], "limit": 1})") ==
      R"([["web",7,130]])");
  const Json overlapping = ask(server, R"({"metrics": ["sold", "notes"], "by": ["topic"]})");
  CHECK(overlapping["rows"].dump() == R"([["gift",10,2],["rush",20,1],[null,120,0]])");
  CHECK(overlapping["warnings"][0]["code"] == "GROUPS_OVERLAP");
}

TEST_CASE("always_by keeps units apart, each metric by its own", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views + R"yaml(
  - {name: income, view: sales, sql: sum(total), always_by: [currency]}
  - {name: outgo, view: refunds, sql: sum(total), always_by: [currency]}
  - {name: net, formula: "coalesce(income, 0) - coalesce(outgo, 0)"})yaml");
  CHECK(rows(server, R"({"metrics": ["net"]})") == R"([["EUR",107],["GBP",-4],["USD",40]])");
  CHECK(column_names(ask(server, R"({"metrics": ["net"], "by": ["currency", "Channel"]})")) == "currency Channel net");
  CHECK(column_names(ask(server, R"({"metrics": ["income"], "by": ["staff.name"]})")) == "name currency income");
  CHECK(rows(server, R"({"metrics": ["income", "notes"], "by": ["sales.currency"]})") ==
        R"([["EUR",110,3],["USD",40,0]])");
  expect_refusal(server, R"({"metrics": ["net", "notes"]})", "notes in a call of its own");
}

TEST_CASE("formulas and aggregates of any type line up", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views + R"yaml(
  - {name: ids, view: sales, sql: array_agg(id ORDER BY id)}
  - {name: reasons, view: refunds, sql: json_agg(DISTINCT reason)}
  - {name: noted, view: sales, sql: "count(*) FILTER (WHERE EXISTS (SELECT FROM notes n WHERE n.sale_id = sales.id)) -- any"}
  - {name: per_note, formula: "round(sold / notes / -4, 2)"}
  - {name: nested, formula: "CASE WHEN notes > 0 THEN 1 - -per_note * (2 - 0) ELSE -1 END::numeric(5, 1)"})yaml");
  CHECK(rows(server,
             R"({"metrics": ["ids", "reasons", "noted", "per_note", "nested"], "by": ["staff.name"], "limit": 2})") ==
        R"([["Ben",[1,2],["late","torn"],2,"-2.50","-4.0"],["Cem",[3],null,0,null,"-1.0"]])");
}

TEST_CASE("where is one condition, and stays in its place", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views);
  const auto sold_where = [&](const std::string& where) {
    const Json result = server.call("query_metrics", {{"metrics", {"sold"}}, {"where", where}});
    return result.contains("rows") ? result["rows"][0][0].dump() : result["error"].get<std::string>();
  };
  for (const auto& [where, expected] : std::vector<std::pair<std::string, std::string>>{
           {"total = 10 OR total = 20 -- or more", "30"},
           {"NOT\"Channel\"='web'AND sales/**/./* . */total>-/**/-1", "20"},
           {"CASE WHEN total > 10 AND total < 80 THEN true END AND staff.name <> 'sales.total'", "60"},
           {"sales.id IN (SELECT sale_id FROM notes)", "30"},
           {"EXISTS (SELECT FROM staff WHERE staff.id = sales.bill_to AND name = 'Ben') AND staff.name = 'Cem'", "40"},
           {"refunds.id IS NULL", "140"},
           {"refunds.reason = 'torn' AND refunds.total = 1", "null"},
           {"true) OR (true", "SYNTAX_ERROR"},
           {"true /*", "SYNTAX_ERROR"},
           {"true;", "INVALID_ARGUMENT"},
           {"true GROUP BY ()", "INVALID_ARGUMENT"},
           {"true UNION SELECT", "INVALID_ARGUMENT"},
           {"total = $1", "INVALID_ARGUMENT"},
           {"sales.* IS NULL", "INVALID_ARGUMENT"},
           {"sum(total) > 0", "INVALID_QUERY"},
           {"true; DELETE FROM trade.sales", "STATEMENT_BLOCKED"},
           {"pg_sleep(9) IS NULL", "FUNCTION_NOT_ALLOWED"},
           {"EXISTS (SELECT FROM pg_roles)", "RELATION_NOT_ALLOWED"}}) {
    CAPTURE(where);
    CHECK(sold_where(where) == expected);
  }
  CHECK(ask(server, R"({"metrics": ["sold"], "where": "total = = 1"})")["position"] == 9);
}

TEST_CASE("without free-form SQL, only periods and listed dimensions can be named", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views + R"(
  - {name: deals, view: sales, sql: count(*), time: at, dimensions: [Channel, staff.name]}
  - {name: mean, formula: sold / deals}
  - {name: open_mean, formula: sold / deals, dimensions: [Channel, total]}
free_form_sql: false)");
  CHECK(server.service().tools().size() == 1);
  CHECK(rows(server,
             R"({"metrics": ["deals"], "by": ["name"], "where": "sales.Channel = 'web' AND year = '2026-01-01'"})") ==
        R"([["Ben",1],["Cem",1],[null,1]])");
  CHECK(rows(server, R"({"metrics": ["mean"], "by": ["year"]})") == R"([["2026-01-01","37.5000000000000000"]])");
  CHECK(ask(server, R"({"metrics": ["open_mean"], "by": ["Channel"]})")["row_count"] == 2);
  expect_refusal(server, R"({"metrics": ["open_mean"], "by": ["total"]})", "not a dimension of deals");
  expect_refusal(server, R"({"metrics": ["mean"], "by": ["Channel"]})", "not a dimension of sold");
  expect_refusal(server, R"({"metrics": ["deals"], "by": ["staff.boss_id.name"]})", "not a dimension");
  expect_refusal(server, R"js({"metrics": ["deals"], "where": "name IN (SELECT topic FROM notes)"})js", "subquery");
  for (const std::string name :
       {"id", "sales.id", "sales.nothing", "sale.id", "sales.nowhere.id", "towns.name", "sales"}) {
    for (const Json& arguments : {Json{{"by", {name}}}, Json{{"where", name + " IS NULL"}}}) {
      Json call = arguments;
      call["metrics"] = {"deals"};
      const Json result = server.call("query_metrics", call);
      CHECK(result.value("message", "") == name + " is not a dimension of deals.");
      CHECK(result.value("hint", "") ==
            "deals can take day, week, month, quarter, year, sales.\"Channel\", staff.name.");
    }
  }
}

}  // namespace
}  // namespace test::trade
