# With catalog.yaml beside it, this has every key of version 0.1.0.
version: 1
free_form_sql: false
connection: {url_env: SHOP_URL, password_command: [echo, unused], pool_size: 2}
limits: {max_rows: 2, max_sql_bytes: 900, calls_per_minute: 50}
results: {timezone: Europe/Madrid, row_format: arrays}
tenant: {setting: app.tenant_id, env: SHOP, claim: org}
allow: {functions: [public.similarity], types: [public.citext], operators: ["public.%"]}
views:
  - &by_id {name: agent.orders, key: [id]}
  - {<<: *by_id, name: agent.vw_tramites_estado, bypasses_rls: true}
queries:
  - name: first_orders
    description: The first orders.
    parameters:
      - {name: status, type: text, enum: [OPEN, SHIPPED], required: false}
    sql: SELECT id, timestamptz '2026-01-31 12:00Z' AS noon FROM orders WHERE $1 IS NULL OR status = $1 ORDER BY id
action_connection: {url_env: WRITER_URL, state_key_env: KEY, ledger: shop.done, confirm_timeout_ms: 9000}
audit: {file: calls.jsonl, url_env: AUDIT_URL, table: audit_events}
http:
  resource: https://sql.example/mcp
  issuer: https://login.example
  jwks_url: https://login.example/keys
  allow_plain_issuer: false
  client_id: chat
registry: {visible_name: Shop, endpoint: "https://sql.example"}
model:
  {url: "https://model.example/v1", name: m, api_key_env: MODEL_KEY, timeout_ms: 9000, max_steps: 4, tool_calls: false}
