rule_files: [../../docs/operations/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'mcp_sql_calls_total{instance="sick",error="TIMEOUT"}', values: 0+30x20}
      - {series: 'mcp_sql_calls_total{instance="sick",error="none"}', values: 0+70x20}
      - {series: 'mcp_sql_calls_total{instance="well",error="SYNTAX_ERROR"}', values: 0+30x20}
      - {series: 'mcp_sql_calls_total{instance="well",error="none"}', values: 0+70x20}
      - {series: 'mcp_sql_pool_wait_seconds_bucket{instance="sick",le="0.25"}', values: 0+70x20}
      - {series: 'mcp_sql_pool_wait_seconds_count{instance="sick"}', values: 0+100x20}
      - {series: 'mcp_sql_pool_wait_seconds_bucket{instance="well",le="0.25"}', values: 0+99x20}
      - {series: 'mcp_sql_pool_wait_seconds_count{instance="well"}', values: 0+100x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="McpSqlErrorRate",instance="sick"}', value: 1}
          - {labels: '{alertname="McpSqlPoolWait",instance="sick"}', value: 1}
