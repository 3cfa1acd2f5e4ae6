// Metrics see a view as any caller does: with its rows filtered, and its columns hidden or masked.
#include "tests/metrics/trade.h"

namespace test::trade {
namespace {

const std::string ruled_views = R"yaml(version: 1
results: {row_format: arrays}
views:
  - {name: trade.towns, key: [id], where: id = 1}
  - {name: trade.staff, key: [id], mask: {id: hash, name: "left(name, 1)"}}
  - name: trade.sales
    key: [id]
    where: total <> 20
    hide: [ship_to, currency]
    mask: {seller_id: hash}
    joins:
      - {columns: [seller_id], references: staff}
      - {columns: [bill_to], references: towns}
      - {columns: [ship_to], references: towns}
  - name: report.late
    sql: SELECT id, sale_id, total AS loss, on_day FROM trade.refunds WHERE reason = 'late'
    key: [id]
    joins: [{columns: [sale_id], references: sales}]
metrics:
  - {name: sold, view: sales, sql: sum(total), time: at}
  - {name: lost, view: late, sql: sum(loss), time: on_day}
)yaml";

TEST_CASE("metrics count only the rows that the rules leave", "[metrics]") {
  const Database db(script);
  Server server(db.url(), ruled_views);
  for (const auto& [request, expected] : std::vector<std::pair<std::string, std::string>>{
           {R"({"metrics": ["sold", "lost"]})", "[[130,3]]"},
           {R"({"metrics": ["sold", "lost"], "by": ["towns.name"]})", R"([["Aachen",10,3],[null,120,null]])"},
           {R"({"metrics": ["sold", "lost"], "by": ["staff.name"]})", R"([["B",10,3],["C",40,null],[null,80,null]])"},
           {R"({"metrics": ["sold"], "by": ["late.loss"]})", "[[1,10],[2,10],[null,120]]"},
           {R"({"metrics": ["sold"], "where": "late.loss > 0"})", "[[10]]"},
           {R"({"metrics": ["sold"], "where": "late.id IS NULL"})", "[[120]]"},
           {R"({"metrics": ["lost"], "where": "month = '2026-03-01'"})", "[[2]]"},
           {R"({"metrics": ["sold"], "where": "staff.name = 'Ben'"})", "[[null]]"},
           {R"js({"metrics": ["sold"], "where": "1 / (total - 20) < 9"})js", "[[130]]"}}) {
    const Json result = ask(server, request);
    CAPTURE(request, result);
    REQUIRE(result.contains("rows"));
    CHECK(result["rows"].dump() == expected);
    CHECK(server.select(result["sql"])["rows"] == result["rows"]);
    CHECK_FALSE(mentions(result["sql"], "reason"));
  }
}

TEST_CASE("to metrics, a hidden column is one that does not exist", "[metrics]") {
  const Database db(script);
  Server server(db.url(), ruled_views);
  for (const std::string name :
       {"currency", "sales.currency", "sales.currenc", "sales.ship_to.name", "sales.ship.name"}) {
    for (Json arguments : {Json{{"by", {name}}}, Json{{"where", name + " IS NULL"}}}) {
      arguments["metrics"] = {"sold"};
      const Json result = server.call("query_metrics", arguments);
      CAPTURE(result);
      CHECK(result.value("error", "") == "INVALID_ARGUMENT");
      for (const char* hidden : {"currency", "ship_to"}) CHECK_FALSE(mentions(result.value("hint", ""), hidden));
    }
  }
  CHECK(ask(server, R"js({"metrics": ["sold"], "where": "EXISTS (SELECT WHERE currency = 'EUR')"})js")["error"] ==
        "INVALID_QUERY");
  for (const char* entry : {"sql: count(currency)", "sql: count(*), always_by: [currency]"})
    CHECK(mentions(catalog_problem(ruled_views + "  - {name: x, view: sales, " + entry + '}'), "trade.sales shows"));
}

}  // namespace
}  // namespace test::trade
