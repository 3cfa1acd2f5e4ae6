#include "tests/check/harms.h"

namespace test::check {

TEST_CASE("check finds each harm to the rows that the role sees, and its printed SQL fixes it") {
  Setup setup;
  find_and_fix(
      setup,
      {
          {"ALTER VIEW agent.orders RESET (security_invoker); REVOKE ALL ON shop.orders FROM @", "SKIPS_ROW_SECURITY",
           true, true},
          {"CREATE POLICY everyone ON shop.orders USING (true)", "OPEN_POLICY", true, false,
           "DROP POLICY everyone ON shop.orders; DROP POLICY only_own_tenant_@ ON shop.orders"},
          {"CREATE POLICY slip ON shop.orders FOR SELECT TO @ USING (id < 0 OR tenant_id = tenant_id)", "OPEN_POLICY",
           true, false, "DROP POLICY slip ON shop.orders; DROP POLICY only_own_tenant_@ ON shop.orders"},
          {"ALTER TABLE shop.orders DISABLE ROW LEVEL SECURITY", "OPEN_POLICY", true, true},
          {"CREATE POLICY positive ON shop.orders USING (id > 0)", "TENANT_LEAK", true, false,
           "DROP POLICY positive ON shop.orders; DROP POLICY only_own_tenant_@ ON shop.orders"},
          {"ALTER POLICY own_tenant ON shop.customers USING (tenant_id = coalesce(current_setting('app.tenant_id', "
           "true)::bigint, tenant_id))",
           "TENANT_LEAK", true},
          {"DROP POLICY own_tenant ON shop.shipments; ALTER TABLE shop.shipments DISABLE ROW LEVEL SECURITY",
           "TENANT_LEAK", true, true},
          {"CREATE OR REPLACE VIEW agent.vw_tramites_estado AS SELECT id, expediente_id, tipo, estado, fecha FROM "
           "registro.tramites WHERE id > 3",
           "NO_BARRIER", false},
          {"ALTER POLICY own_tenant ON shop.orders TO agent_ro", "NO_VISIBLE_ROWS", true},
          {"DROP POLICY own_tenant ON shop.orders", "NO_VISIBLE_ROWS", true},
          {"REVOKE SELECT ON agent.orders FROM @", "MISSING_GRANT", true},
          {"REVOKE SELECT (status) ON shop.orders FROM @", "MISSING_GRANT", true},
          {"REVOKE USAGE ON SCHEMA agent FROM @", "MISSING_GRANT", true},
          {"CREATE VIEW shop.deep AS SELECT id, order_id, carrier, weight_kg, shipped_at FROM shop.shipments; GRANT "
           "SELECT ON shop.deep TO @;"
           "CREATE OR REPLACE VIEW agent.shipments WITH (security_invoker) AS TABLE shop.deep; REVOKE ALL ON "
           "shop.shipments FROM @",
           "SKIPS_ROW_SECURITY", true, true},
      });
}

}  // namespace test::check
