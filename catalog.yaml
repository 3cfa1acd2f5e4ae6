# The demo's catalog, and an example to copy. docs/catalog.md explains every key.
# Only `version` and each view's `name` are required. No secret goes here: the file names environment variables.
version: 1

# Clients pass this to the model as the server's instructions.
description: >-
  A shop (customers, orders, shipments) and a records office (expedientes, trámites).
  Money is in cents, beside its currency: never add up different currencies.

connection:
  url_env: DATABASE_URL  # holds a libpq URI or key=value string
  pool_size: 4

limits:
  max_rows: 500
  query_timeout_ms: 5000
  response_size_limit_bytes: 32768  # some clients cut a larger result
  max_cell_chars: 2000
  max_cost: 1000000  # total cost, as EXPLAIN estimates it

results:
  timezone: UTC
  row_format: objects  # `arrays` costs fewer tokens

# With this block no query runs without a tenant. The tables' row-level security policies read the setting.
tenant:
  setting: app.tenant_id
  env: TENANT_ID

# Nothing else can be queried, whatever the role may read.
views:
  - name: agent.customers
    description: Customers of the current tenant.
    grain: One row per customer.
    key: [id]
    columns:
      country: {description: ISO 3166 code., values: [DE, ES, US]}
      credit_limit_cents: {description: The most that the customer may owe.}
      currency: {description: Of the credit limit., values: [EUR, USD]}

  - name: agent.orders
    description: Orders of the current tenant.
    grain: One row per order, not per shipment.
    key: [id]
    columns:
      status: {description: Where the order stands., values: [OPEN, SHIPPED, DELIVERED, CANCELLED]}
      total_cents: {description: "The order's total, in cents of its currency."}
      currency: {values: [EUR, USD]}
      due_at: {description: An OPEN order is late once this has passed.}
    joins:  # many-to-one, like a foreign key to the other view's key
      - {columns: [customer_id], references: agent.customers}
    examples:
      - question: What are our sales?
        sql: SELECT currency, sum(total_cents) AS cents FROM orders WHERE status <> 'CANCELLED' GROUP BY currency

  - name: agent.shipments
    description: Parcels sent for an order.
    grain: One row per parcel; an order can have several.
    key: [id]
    columns:
      carrier: {values: [DHL, UPS, Correos]}
    joins:
      - {columns: [order_id], references: agent.orders}

  - name: agent.vw_expedientes_resumen
    description: Expedientes de la oficina de registro.
    grain: Una fila por expediente.
    key: [id]
    columns:
      estado: {description: Situación del expediente., values: [pendiente, en_revisión, resuelto, archivado]}
    examples:
      - question: ¿Cuántos expedientes están en estado pendiente?
        sql: SELECT count(*) FROM vw_expedientes_resumen WHERE estado = 'pendiente'

  - name: agent.vw_tramites_estado
    description: Trámites de cada expediente, con su estado.
    grain: Una fila por trámite; un expediente puede tener varios.
    key: [id]
    columns:
      estado: {values: [pendiente, completado]}
    joins:
      - {columns: [expediente_id], references: agent.vw_expedientes_resumen}

# Each is defined once. The tool query_metrics gives it by any joined view, and no join counts a row twice.
metrics:
  - name: revenue
    description: Totals of the orders that were not cancelled, in cents.
    view: agent.orders
    sql: sum(total_cents) FILTER (WHERE status <> 'CANCELLED')
    time: created_at  # what day, week, month, quarter and year mean for it
    always_by: [currency]  # never added across currencies
  - {name: buyers, description: Customers who ordered., view: agent.orders, sql: count(DISTINCT customer_id), time: created_at}
  - {name: parcels, description: Parcels sent., view: agent.shipments, sql: count(*), time: shipped_at}
  - {name: revenue_per_parcel, description: In cents., formula: "round(revenue / parcels, 2)"}

# Each query becomes a tool: the dependable way to answer frequent questions.
queries:
  - name: find_customer
    description: Find customers by part of their name.
    parameters:  # $1, $2, … in this order
      - {name: name, type: text, description: "Part of the name, in any case."}
    sql: SELECT id, name, country FROM customers WHERE strpos(lower(name), lower($1)) > 0 ORDER BY name

  - name: list_late_orders
    description: A customer's open orders that are past due, oldest first.
    parameters:
      - {name: customer_id, type: bigint, description: An id from find_customer.}
      - {name: since_days, type: integer, description: Days to look back., minimum: 1, maximum: 90, default: 30}
    sql: |
      SELECT id, total_cents, currency, due_at FROM orders
      WHERE customer_id = $1 AND status = 'OPEN' AND due_at < now() AND due_at >= now() - make_interval(days => $2)
      ORDER BY due_at

# Off unless --allow-actions is given. Each call shows a person the preview's row, and writes only if they approve.
actions:
  - name: cancel_order
    description: Cancel an open order.
    parameters:
      - {name: order_id, type: bigint, description: An id from list_late_orders or orders.}
      - {name: reason, type: text, description: "Why, in the user's words."}
    preview: SELECT id, status, total_cents, currency FROM orders WHERE id = $1
    confirm: Cancel order {id} ({status}, {total_cents} cents, {currency})?
    function: agent.cancel_order
