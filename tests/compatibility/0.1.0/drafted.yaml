# Drafted by `mcp-readonly-sql init`. Remove what the model should not see, and describe the rest.
# Then run `mcp-readonly-sql grants` for the role's SQL, and `mcp-readonly-sql check` to prove the set-up.
version: 1

# The model reads this first.
# description: What this database is about, and the rules that a newcomer would get wrong.

connection:
  url_env: DATABASE_URL  # the variable that holds the connection string

limits:
  # 64 KiB fits in a model's context. Clients cut a larger result, or it crowds out the conversation.
  response_size_limit_bytes: 65536

# Without this, the audit trail goes only to stderr.
# audit: {file: audit.jsonl}

# The tables' policies read this setting, so no query runs without a value for it.
tenant:
  setting: app.tenant_id
  env: TENANT_ID

# Nothing else can be queried, whatever the role may read.
views:
  - name: agent.customers
    # description: What it holds.
    grain: "One row per id."
    key: [id]
    columns:
      country: {values: [DE, ES, US]}
      currency: {values: [EUR, USD]}

  - name: agent.orders
    # description: What it holds.
    grain: "One row per id."
    key: [id]
    columns:
      status: {values: [OPEN, SHIPPED, DELIVERED, CANCELLED]}
      currency: {values: [EUR, USD]}
    joins:
      - {columns: [customer_id], references: agent.customers}

  - name: agent.shipments
    # description: What it holds.
    grain: "One row per id."
    key: [id]
    columns:
      carrier: {values: [DHL, UPS, Correos]}
      weight_kg: {description: "Weight with packaging, in kilograms."}
    joins:
      - {columns: [order_id], references: agent.orders}

  - name: agent.vw_expedientes_resumen
    # description: What it holds.
    grain: "One row per id."
    key: [id]
    columns:
      estado: {values: [pendiente, "en_revisión", resuelto, archivado]}

  - name: agent.vw_tramites_estado
    # description: What it holds.
    grain: "One row per id."
    key: [id]
    columns:
      estado: {values: [pendiente, completado]}
    joins:
      - {columns: [expediente_id], references: agent.vw_expedientes_resumen}
