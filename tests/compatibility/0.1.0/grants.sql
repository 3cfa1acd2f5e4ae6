-- For mcp-readonly-sql. Apply this as an administrator; applying it again does no harm.
-- It sets no password: use psql's \password. Run `check` for what else a role can do.
BEGIN;

-- The role that reads.
DO $role$BEGIN
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname = 'first_reader') THEN CREATE ROLE first_reader; END IF;
END$role$;
ALTER ROLE first_reader LOGIN CONNECTION LIMIT 20;  -- the pools of 5 servers
ALTER ROLE first_reader SET statement_timeout = '5000ms';
ALTER ROLE first_reader SET idle_in_transaction_session_timeout = '10000ms';
GRANT CONNECT ON DATABASE postgres TO first_reader;
GRANT USAGE ON SCHEMA agent TO first_reader;
GRANT SELECT ON agent.customers TO first_reader;
GRANT SELECT ON agent.orders TO first_reader;
GRANT SELECT ON agent.shipments TO first_reader;
GRANT SELECT ON agent.vw_expedientes_resumen TO first_reader;
GRANT SELECT ON agent.vw_tramites_estado TO first_reader;

-- What security_invoker views and row-level security policies read with the role's own rights.
GRANT SELECT (id, name, country, credit_limit_cents, currency) ON shop.customers TO first_reader;
GRANT SELECT (id, customer_id, status, total_cents, currency, created_at, due_at) ON shop.orders TO first_reader;
GRANT SELECT (id, order_id, carrier, weight_kg, shipped_at) ON shop.shipments TO first_reader;
ALTER ROLE first_reader SET default_transaction_read_only = on;

-- The role for actions reads what their previews read,
DO $role$BEGIN
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname = 'first_writer') THEN CREATE ROLE first_writer; END IF;
END$role$;
ALTER ROLE first_writer LOGIN CONNECTION LIMIT 20;  -- the pools of 5 servers
ALTER ROLE first_writer SET statement_timeout = '5000ms';
ALTER ROLE first_writer SET idle_in_transaction_session_timeout = '10000ms';
GRANT CONNECT ON DATABASE postgres TO first_writer;
GRANT USAGE ON SCHEMA agent TO first_writer;
GRANT SELECT ON agent.orders TO first_writer;

-- What security_invoker views and row-level security policies read with the role's own rights.
GRANT SELECT (id, customer_id, status, total_cents, currency, created_at, due_at) ON shop.orders TO first_writer;

-- and alone may call their functions.
GRANT USAGE ON SCHEMA agent TO first_writer;
REVOKE EXECUTE ON FUNCTION agent.cancel_order(bigint,text) FROM PUBLIC, first_reader;
GRANT EXECUTE ON FUNCTION agent.cancel_order(bigint,text) TO first_writer;

-- The ledger makes a retry harmless.
CREATE SCHEMA IF NOT EXISTS mcp_actions;
CREATE TABLE IF NOT EXISTS mcp_actions.ledger (
  tenant text NOT NULL,  -- empty without tenants
  actor text NOT NULL,
  action text NOT NULL,
  idempotency_key text NOT NULL,
  arguments jsonb NOT NULL,
  call_id uuid NOT NULL,  -- of its events in the audit trail
  result json,
  applied_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant, actor, action, idempotency_key)
);

-- The role can read rows, add them, and give a result to one that has none yet.
GRANT USAGE ON SCHEMA mcp_actions TO first_writer;
GRANT SELECT, INSERT (tenant, actor, action, idempotency_key, arguments, call_id), UPDATE (result) ON mcp_actions.ledger TO first_writer;
ALTER TABLE mcp_actions.ledger ENABLE ROW LEVEL SECURITY;
DROP POLICY IF EXISTS as_granted ON mcp_actions.ledger;
CREATE POLICY as_granted ON mcp_actions.ledger USING (true);
DROP POLICY IF EXISTS completed_once ON mcp_actions.ledger;
CREATE POLICY completed_once ON mcp_actions.ledger AS RESTRICTIVE FOR UPDATE USING (result IS NULL) WITH CHECK (true);

COMMIT;
