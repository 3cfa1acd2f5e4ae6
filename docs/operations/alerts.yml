# Prometheus rules for mcp-readonly-sql. List this file under rule_files.
groups:
  - name: mcp-readonly-sql
    rules:
      - alert: McpSqlPoolWait
        expr: |
          sum by (instance) (rate(mcp_sql_pool_wait_seconds_bucket{le="0.25"}[5m]))
            / sum by (instance) (rate(mcp_sql_pool_wait_seconds_count[5m])) < 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of calls wait more than 250 ms for a database connection.
          description: Find the slow statements with `audit --top`, or raise connection.pool_size.

      # A model's mistakes in SQL are not counted, since it can fix those itself.
      - alert: McpSqlErrorRate
        expr: |
          sum by (instance) (rate(mcp_sql_calls_total{error=~"TIMEOUT|BUSY|INTERNAL|UNSAFE_SETUP|OUTCOME_UNKNOWN|.*_UNAVAILABLE"}[5m]))
            / sum by (instance) (rate(mcp_sql_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of calls fail for a reason that the caller cannot fix.
          description: The label `error` of mcp_sql_calls_total says which, and the server's log says why.
