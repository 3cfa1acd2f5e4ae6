-- A table for the row that the command `registry` prints. A host platform may have its own, with more columns.
CREATE TABLE IF NOT EXISTS tool_registry (
  technical_name text PRIMARY KEY,
  visible_name text NOT NULL,
  type text NOT NULL,
  transport text NOT NULL,
  endpoint text,
  state text NOT NULL,
  risk_level text NOT NULL,
  required_scopes text[] NOT NULL,
  max_rows integer NOT NULL,
  query_timeout_ms integer NOT NULL,
  response_size_limit_bytes integer NOT NULL,
  reject_multi_statement boolean NOT NULL,
  requires_human_confirmation boolean NOT NULL
);
