# What the demo's catalog leaves out.
version: 1
connection: {password_command: [~/bin/password, x]}
limits: {max_sql_bytes: 900, calls_per_minute: 5}
allow: {functions: [public.similarity], types: [public.citext], operators: ["public.%"]}
tenant: {claim: org}
views:
  - &base {name: 'A."b ""é"""', key: [id, n], bypasses_rls: true}
  - {<<: *base, name: orders, joins: [{columns: [a, b], references: orders}]}
metrics:
  - {name: m, view: orders, sql: "count(*) FILTER (WHERE a IN (SELECT 1))", dimensions: [orders.a.n]}
  - {name: f, formula: "CASE WHEN m > 0 THEN -m / 2 END::int", always_by: [n]}
queries:
  - name: q
    parameters:
      - {name: a, type: numeric, enum: [1.5, 2], minimum: 1, required: false}
      - {name: b, type: timestamptz, default: 2026-01-01T00:00Z}
      - {name: c, type: boolean, default: TRUE}
    sql: SELECT $1, $2, $3
free_form_sql: no
action_connection: {url_env: A, state_key_env: K, ledger: a.b, confirm_timeout_ms: 100}
actions:
  - {name: act, parameters: [{name: id, type: int}], preview: SELECT $1 AS id, confirm: "Do {id}?", function: a.f}
audit: {file: a.jsonl, url_env: B, table: t}
http: {resource: "https://sql.example/mcp", issuer: "http://[::1]:80", jwks_url: "https://a.example/k", allow_plain_issuer: on, client_id: c}
registry: {visible_name: N, endpoint: "https://sql.example"}
model: {url: "http://127.0.0.1:8000/v1", name: m, api_key_env: M, timeout_ms: 1, max_steps: 2, tool_calls: false}
