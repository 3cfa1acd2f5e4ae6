-- The ledger of applied actions. Each row is written in its action's transaction, so both commit or neither does.
-- A row whose action is 'declined NAME' applied nothing: it keeps a declined approval request from being reused.
-- `grants --action-role` prints this with the names filled in; with psql, set the variables schema, ledger and role.
CREATE SCHEMA IF NOT EXISTS :schema;
CREATE TABLE IF NOT EXISTS :ledger (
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

-- The role can read rows, add them, and fill in a result that is still NULL.
GRANT USAGE ON SCHEMA :schema TO :role;
GRANT SELECT, INSERT (tenant, actor, action, idempotency_key, arguments, call_id), UPDATE (result) ON :ledger TO :role;
ALTER TABLE :ledger ENABLE ROW LEVEL SECURITY;
DROP POLICY IF EXISTS as_granted ON :ledger;
CREATE POLICY as_granted ON :ledger USING (true);
DROP POLICY IF EXISTS completed_once ON :ledger;
CREATE POLICY completed_once ON :ledger AS RESTRICTIVE FOR UPDATE USING (result IS NULL) WITH CHECK (true);
