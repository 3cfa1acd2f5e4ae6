#include "tests/admin/site.h"
#include "tests/metrics/trade.h"

namespace test::trade {
namespace {

TEST_CASE("check runs each metric, by its time and its dimensions too", "[metrics]") {
  Site site(script);
  site.write_catalog(views + R"(
  - {name: good, view: sales, sql: count(*), time: at, dimensions: [Channel, refunds.reason]}
  - {name: no_column, view: sales, sql: sum(price)}
  - {name: no_date, view: sales, sql: count(*), time: total}
  - {name: no_dimension, view: sales, sql: count(*), dimensions: [staff.age]}
  - {name: by_zero, view: sales, sql: sum(1 / (total - 80))})");
  std::string failing;
  for (const Json& finding : site.findings("agent_ro")) {
    if (finding.value("code", "").starts_with("STATEMENT_")) failing += finding.value("subject", "") + ' ';
  }
  CHECK(failing == "no_column no_date no_dimension by_zero ");
}

constexpr const char* manifest = R"js({
  "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
  "nodes": {"model.p.sales": {"resource_type": "model", "name": "sales", "schema": "trade"}},
  "semantic_models": {"semantic_model.p.sales": {
    "name": "sales", "model": "ref('sales')", "defaults": {"agg_time_dimension": "sold_at"},
    "entities": [{"name": "sale", "type": "primary", "expr": "id"}, {"name": "seller", "type": "foreign", "expr": "seller_id"}],
    "dimensions": [{"name": "sold_at", "type": "time", "expr": "at"}, {"name": "currency", "type": "categorical", "expr": null},
                   {"name": "is_big", "type": "categorical", "expr": "total > 15 -- or so"}],
    "measures": [{"name": "total", "agg": "sum", "expr": null}, {"name": "deals", "agg": "count", "expr": "1"},
                 {"name": "p75", "agg": "percentile", "expr": "total", "agg_params": {"percentile": 0.75, "use_discrete_percentile": true}},
                 {"name": "gone", "agg": "max"},
                 {"name": "stock", "agg": "sum", "expr": "total", "non_additive_dimension": {"name": "sold_at"}}]}},
  "metrics": {
    "a": {"name": "big_share", "type": "ratio", "type_params": {"denominator": {"name": "deals"},
          "numerator": {"name": "deals", "filter": {"where_filters": [{"where_sql_template": "{{ Dimension('sale__is_big') }}"}]}}}},
    "b": {"name": "deals", "type": "simple", "description": "How many.", "type_params": {"measure": {"name": "deals"}}},
    "c": {"name": "euros", "type": "simple",
          "filter": {"where_filters": [{"where_sql_template": "{{ Dimension('sale__currency') }} = 'EUR' OR false\n"}]},
          "type_params": {"measure": {"name": "total", "fill_nulls_with": 0,
                          "filter": {"where_filters": [{"where_sql_template": "{{Entity(\"seller\")}} IS NOT NULL"}]}}}},
    "d": {"name": "p75", "type": "simple", "type_params": {"measure": {"name": "p75"}}},
    "e": {"name": "newer", "type": "simple",
          "type_params": {"expr": "total", "metric_aggregation_params": {"semantic_model": "sales", "agg": "min"}}},
    "e2": {"name": "total", "type": "simple", "filter": {"where_filters": [{"where_sql_template": "{{ Dimension('is_big') }}"}]},
           "type_params": {"metric_aggregation_params": {"semantic_model": "sales", "agg": "sum", "expr": "total * 2"}}},
    "f": {"name": "running", "type": "cumulative", "type_params": {"measure": {"name": "total"}}},
    "g": {"name": "stock", "type": "simple", "type_params": {"measure": {"name": "stock"}}},
    "h": {"name": "gone", "type": "simple", "type_params": {"measure": {"name": "gone"}}},
    "i": {"name": "foreign", "type": "simple", "type_params": {"measure": {"name": "total"}},
          "filter": {"where_filters": [{"where_sql_template": "{{ Dimension('seller__currency') }} = 'EUR'"}]}},
    "j": {"name": "turns", "type": "ratio", "type_params": {"numerator": {"name": "deals"}, "denominator": {"name": "stock"}}}}})js";

TEST_CASE("init --dbt imports simple and ratio metrics, and names those that it leaves out", "[metrics]") {
  const Site site(script);
  write_file(site.db.folder() / "manifest.json", manifest);
  const Finished init = site.run_as("postgres", {"init", "--schema", "trade", "--tables", "--dbt", "manifest.json"});
  INFO(init.output << init.log);
  Server server(site.db.url(), init.output + "results: {row_format: arrays}\n");
  CHECK(rows(server, R"({"metrics": ["deals", "big_share", "euros", "p75", "newer"], "by": ["year"]})") ==
        R"([["2026-01-01",4,"0.75000000000000000000",30,40,10]])");
  CHECK(rows(server, R"({"metrics": ["euros"], "where": "total = 40"})") == "[[0]]");
  CHECK(rows(server, R"({"metrics": ["total"]})") == "[[280]]");
  CHECK(server.catalog().metrics.size() == 7);
  CHECK(server.catalog().metrics[0].description == "How many.");
  for (const char* note :
       {"running: it is a cumulative metric", "stock: it has a non-additive", "gone: gone is not a column",
        "foreign: its filter reads Dimension(seller__currency)", "turns: its denominator, stock,"}) {
    CHECK(mentions(init.output, note));
    CHECK(mentions(init.log, note));
  }
}

}  // namespace
}  // namespace test::trade
