-- The audit trail's table, and a role that can only add to it. Apply it as an administrator; twice does no harm.
-- Then give the role a password, with \password audit_writer in psql.
BEGIN;

DO $$
BEGIN
  -- In another encoding, a caller could choose characters that keep a call from being recorded.
  IF current_setting('server_encoding') <> 'UTF8' THEN
    RAISE 'the audit table needs a database whose encoding is UTF8';
  END IF;
  IF to_regrole('audit_writer') IS NULL THEN
    CREATE ROLE audit_writer LOGIN;
  END IF;
  EXECUTE format('GRANT CONNECT ON DATABASE %I TO audit_writer', current_database());
END
$$;
ALTER ROLE audit_writer SET statement_timeout = '5s';
ALTER ROLE audit_writer SET synchronous_commit = on;
ALTER ROLE audit_writer SET default_transaction_read_only = off;

CREATE SCHEMA IF NOT EXISTS public;

-- Each event is kept whole, so new kinds of event need no migration.
CREATE TABLE IF NOT EXISTS public.audit_events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  recorded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  event jsonb NOT NULL
);
CREATE INDEX IF NOT EXISTS time_of_audit_events ON public.audit_events ((event ->> 'time') COLLATE "C");

-- The grant is on one column, so the role can choose neither a row's place nor its date.
REVOKE ALL ON public.audit_events FROM PUBLIC, audit_writer;
GRANT USAGE ON SCHEMA public TO audit_writer;
GRANT INSERT (event) ON public.audit_events TO audit_writer;

COMMIT;
