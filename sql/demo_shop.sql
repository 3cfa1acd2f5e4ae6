-- The demo's shop: two tenants, with generated rows. It is also an example of a safe set-up:
-- tables in a schema of their own, row-level security, security_invoker views, and a role with column grants.

CREATE ROLE agent_ro LOGIN CONNECTION LIMIT 20;
ALTER ROLE agent_ro SET default_transaction_read_only = on;
ALTER ROLE agent_ro SET statement_timeout = '5s';
ALTER ROLE agent_ro SET idle_in_transaction_session_timeout = '10s';
ALTER ROLE agent_ro SET temp_file_limit = '512MB';

CREATE SCHEMA shop;

CREATE TABLE shop.customers (
  id bigint PRIMARY KEY,
  tenant_id bigint NOT NULL,
  name text NOT NULL,
  country text NOT NULL CHECK (country IN ('DE', 'ES', 'US')),
  credit_limit_cents integer NOT NULL,
  currency text NOT NULL CHECK (currency IN ('EUR', 'USD')),
  card_number text NOT NULL
);

CREATE TABLE shop.orders (
  id bigint PRIMARY KEY,
  tenant_id bigint NOT NULL,
  customer_id bigint NOT NULL REFERENCES shop.customers,
  status text NOT NULL CHECK (status IN ('OPEN', 'SHIPPED', 'DELIVERED', 'CANCELLED')),
  total_cents integer NOT NULL,
  currency text NOT NULL CHECK (currency IN ('EUR', 'USD')),
  created_at timestamptz NOT NULL,
  due_at timestamptz NOT NULL,
  cancel_reason text
);
CREATE INDEX ON shop.orders (customer_id);

CREATE TABLE shop.shipments (
  id bigint PRIMARY KEY,
  tenant_id bigint NOT NULL,
  order_id bigint NOT NULL REFERENCES shop.orders,
  carrier text NOT NULL CHECK (carrier IN ('DHL', 'UPS', 'Correos')),
  weight_kg numeric(8, 3) NOT NULL,
  shipped_at timestamptz NOT NULL
);
CREATE INDEX ON shop.shipments (order_id);

-- Customers 1 to 40 are tenant 1's, and 41 to 60 are tenant 2's.
INSERT INTO shop.customers
SELECT n, CASE WHEN n <= 40 THEN 1 ELSE 2 END,
       (ARRAY['Acme', 'Borealis', 'Cobalt', 'Dune', 'Ember', 'Fjord', 'Granite', 'Harbor', 'Indigo', 'Juniper',
              'Kestrel', 'Lumen', 'Meridian', 'Nimbus', 'Onyx', 'Pampa', 'Quartz', 'Rivera', 'Sierra', 'Tundra',
              'Umber', 'Vega', 'Willow', 'Xenon', 'Yarrow', 'Zephyr', 'Alder', 'Basalt', 'Cedar', 'Delta',
              'Elm', 'Flint', 'Garnet', 'Heron', 'Iris', 'Jasper', 'Kelp', 'Larch', 'Maple', 'Nettle'])[1 + (n - 1) % 40]
         || CASE WHEN n <= 40 THEN ' Trading' ELSE ' Logistics' END,
       (ARRAY['US', 'DE', 'ES'])[1 + n % 3], 100000 * (1 + n % 7), CASE WHEN n % 3 = 0 THEN 'USD' ELSE 'EUR' END,
       'not-a-card-' || n
FROM generate_series(1, 60) n;

-- Dates count back from today, so that some open orders are always late.
INSERT INTO shop.orders
SELECT n, c.tenant_id, c.id, (ARRAY['OPEN', 'SHIPPED', 'DELIVERED', 'DELIVERED', 'DELIVERED', 'OPEN', 'CANCELLED'])[1 + n % 7],
       1500 + n * 7919 % 48500, c.currency, day.created, day.created + interval '10 days'
FROM generate_series(1, 1200) n
JOIN shop.customers c ON c.id = 1 + (n - 1) % 60
CROSS JOIN LATERAL (SELECT date_trunc('day', now()) - (1200 - n) * interval '2 hours' - interval '3 days') day(created);

INSERT INTO shop.shipments
SELECT row_number() OVER (ORDER BY o.id, parcel), o.tenant_id, o.id,
       (ARRAY['DHL', 'UPS', 'Correos'])[1 + (o.id / 7 + parcel / 2) % 3], 0.25 + (o.id * 31 + parcel * 17) % 160 / 8.0,
       o.created_at + parcel * interval '1 day'
FROM shop.orders o, generate_series(1, 1 + o.id / 11 % 3) parcel
WHERE o.status IN ('SHIPPED', 'DELIVERED');

ALTER TABLE shop.customers ENABLE ROW LEVEL SECURITY;
ALTER TABLE shop.orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE shop.shipments ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON shop.customers USING (tenant_id = current_setting('app.tenant_id')::bigint);
CREATE POLICY own_tenant ON shop.orders USING (tenant_id = current_setting('app.tenant_id')::bigint);
CREATE POLICY own_tenant ON shop.shipments USING (tenant_id = current_setting('app.tenant_id')::bigint);

-- Without security_invoker, a view would read as its owner and skip the policies.
CREATE SCHEMA agent;
CREATE VIEW agent.customers WITH (security_invoker) AS
  SELECT id, name, country, credit_limit_cents, currency FROM shop.customers;
CREATE VIEW agent.orders WITH (security_invoker) AS
  SELECT id, customer_id, status, total_cents, currency, created_at, due_at FROM shop.orders;
CREATE VIEW agent.shipments WITH (security_invoker) AS
  SELECT id, order_id, carrier, weight_kg, shipped_at FROM shop.shipments;
COMMENT ON COLUMN agent.shipments.weight_kg IS 'Weight with packaging, in kilograms.';

GRANT USAGE ON SCHEMA agent TO agent_ro;
GRANT SELECT ON agent.customers, agent.orders, agent.shipments TO agent_ro;
GRANT SELECT (id, name, country, credit_limit_cents, currency) ON shop.customers TO agent_ro;
GRANT SELECT (id, customer_id, status, total_cents, currency, created_at, due_at) ON shop.orders TO agent_ro;
GRANT SELECT (id, order_id, carrier, weight_kg, shipped_at) ON shop.shipments TO agent_ro;

-- An action. It runs with its owner's rights, so it must filter by tenant and enforce the business rules itself.
CREATE FUNCTION agent.cancel_order(order_id bigint, reason text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  UPDATE shop.orders SET status = 'CANCELLED', cancel_reason = reason
  WHERE id = order_id AND tenant_id = current_setting('app.tenant_id')::bigint AND status = 'OPEN';
  IF NOT FOUND THEN
    RAISE 'Only an open order can be cancelled.';
  END IF;
  RETURN 'CANCELLED';
END
$$;
REVOKE EXECUTE ON FUNCTION agent.cancel_order FROM PUBLIC;

ANALYZE shop.customers, shop.orders, shop.shipments;
