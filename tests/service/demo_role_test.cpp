// The role is a boundary of its own: these statements never meet the validator.

#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace demo_role_test {

TEST_CASE("the demo's role alone stops writes and hidden columns") {
  test::Database db;
  const std::string digest = "SELECT md5(string_agg(o::text, '' ORDER BY id)) FROM shop.orders o";
  const std::string before = db.value(digest);
  const auto role = database::connect({db.url()});
  role->run_script("SET default_transaction_read_only = off; SET app.tenant_id = 1");
  for (const char* sql : {"DELETE FROM agent.orders", "UPDATE agent.orders SET status = 'OPEN'",
                          "INSERT INTO agent.orders (id) VALUES (0)", "TRUNCATE shop.orders", "DROP VIEW agent.orders",
                          "CREATE TABLE agent.t ()", "CREATE TABLE public.t ()", "DELETE FROM agent.vw_tramites_estado",
                          "SELECT card_number FROM shop.customers", "ALTER ROLE agent_ro BYPASSRLS"}) {
    CAPTURE(sql);
    std::string state;
    try {
      role->query(sql);
    } catch (const database::SqlFailure& failure) {
      state = failure.sqlstate;
    }
    CHECK(state == "42501");
  }
  CHECK(db.value(digest) == before);
  CHECK(test::value(*role, "SELECT count(*) FROM agent.customers") == "40");
}

}  // namespace demo_role_test
