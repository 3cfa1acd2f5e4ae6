#include "tests/metrics/trade.h"

namespace test::trade {
namespace {

TEST_CASE("a wrong metric is refused by its line", "[metrics]") {
  const std::string line = "catalog.yaml:" + std::to_string(std::ranges::count(views, '\n') + 1) + ':';
  for (const auto& [entry, words] : std::vector<std::pair<std::string, std::string>>{
           {"name: x, view: sales, sql: total", "total stands outside any aggregate"},
           {"name: x, view: sales, sql: sum(total) + id", "id stands outside"},
           {"name: x, view: sales, sql: 1 + 1", "no aggregate"},
           {"name: x, view: sales, sql: sum(total) OVER ()", "window"},
           {"name: x, view: sales, sql: sum(count(*))", "inside another"},
           {"name: x, view: sales, sql: (SELECT count(*) FROM notes)", "subquery stands outside"},
           {"name: x, view: sales, sql: sum(refunds.total)", "not a column that trade.sales shows"},
           {"name: x, view: sales, sql: count(*) FROM notes", "syntax error"},
           {"name: x, view: sales, sql: count(*) LIMIT 1", "more than one"},
           {"name: x, view: sales, sql: max(pg_sleep(1))", "not allowed"},
           {"name: x, view: sale, sql: count(*)", "Did you mean trade.sales?"},
           {"name: x, view: sales", "either"},
           {"name: x, view: sales, sql: count(*), formula: sold", "either"},
           {"name: SOLD, formula: notes", "already a metric"},
           {"name: month, formula: notes", "is a period"},
           {"name: x, formula: sodl / 2", "Did you mean sold?"},
           {"name: x, formula: sum(sold)", "no aggregate"},
           {"name: x, formula: 1 / 2", "names no metric"},
           {"name: x, formula: sold, time: at", "no time of its own"},
           {"name: x, formula: sold / notes, dimensions: [topic]", "Write view.column"},
           {"name: x, formula: y + 1}\n  - {name: y, formula: sold / x", "cycle: x → y → x"},
           {"name: x, view: sales, sql: count(*), dimensions: [towns.name]", "sales.bill_to.name or"},
           {"name: x, view: sales, sql: count(*), always_by: [weather.sky]", "No declared join"}}) {
    const std::string problem = catalog_problem(views + "  - {" + entry + '}');
    CAPTURE(entry, problem);
    CHECK(problem.starts_with(line));
    CHECK(mentions(problem, words));
  }
}

TEST_CASE("formulas that double at each step are refused at once", "[metrics]") {
  std::string yaml = views + "  - {name: f0, formula: sold}\n";
  for (int i = 1; i < 60; ++i) {
    const std::string last = "f" + std::to_string(i - 1);
    yaml += "  - {name: f" + std::to_string(i) + ", formula: " + last + " + " + last + "}\n";
  }
  CHECK(mentions(catalog_problem(yaml), "more than 200 metrics"));
}

}  // namespace
}  // namespace test::trade
