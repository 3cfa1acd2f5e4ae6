#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/text.h"

namespace encodings_test {

using test::Json;

TEST_CASE("a LATIN1 database is read and described in UTF-8") {
  const demo::PrivateCluster cluster;
  database::connect({cluster.url()})
      ->run_script("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  database::connect({cluster.url("latin")})->run_script(R"(
    CREATE VIEW trámites AS SELECT 'Muñoz' AS dueño, ARRAY['ç'] AS a, '["ß"]'::jsonb AS j, repeat('ÿ', 9) AS largo;
    COMMENT ON COLUMN trámites.dueño IS 'Quién lo pidió')");
  test::Client client(cluster.folder(), cluster.url("latin"), R"(
version: 1
limits: {max_cell_chars: 5}
views: [{name: public.trámites}]
queries: [{name: de, parameters: [{name: who, type: text}], sql: SELECT 1 FROM trámites WHERE dueño = $1}])");

  CHECK(client.select("SELECT * FROM trámites WHERE dueño = 'Muñoz'")["rows"] ==
        Json::parse(R"([{"dueño": "Muñoz", "a": ["ç"], "j": ["ß"], "largo": "ÿÿÿÿÿ…"}])"));
  CHECK(client.call("describe_view", {{"name", "trámites"}})["columns"][0]["description"] == "Quién lo pidió");
  CHECK(client.call("de", {{"who", "Muñoz"}})["row_count"] == 1);
  CHECK(client.select("SELECT 'ñññ', lower(1) FROM trámites")["position"] == 15);

  // What the encoding lacks is the caller's to fix.
  const Json in_sql = client.select("SELECT 1 FROM trámites WHERE dueño = '€'");
  CHECK(in_sql["error"] == "INVALID_QUERY");
  CHECK(test::mentions(in_sql["message"], "LATIN1"));
  CHECK(client.call("de", {{"who", "€"}})["error"] == "INVALID_ARGUMENT");
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE("a SQL_ASCII database, which counts bytes, has its cells clipped by characters") {
  const demo::PrivateCluster cluster;
  database::connect({cluster.url()})
      ->run_script("CREATE DATABASE bytes ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0");
  database::connect({cluster.url("bytes")})->run_script("CREATE VIEW one AS SELECT 1");
  test::Server server(cluster.url("bytes"), "version: 1\nviews: [{name: public.one}]");
  using test::repeated;

  CHECK(server.value("SELECT ''").get<std::string>().empty());
  CHECK(server.value("SELECT repeat('😀', 2000)") == repeated("😀", 2000));
  CHECK(server.value("SELECT ARRAY[repeat('é', 1500)]") == Json::array({repeated("é", 1500)}));
  CHECK(server.value("SELECT repeat('😀', 2001)") == repeated("😀", 2000) + "…");
  CHECK(server.value("SELECT 'a' || repeat('😀', 9000)") == "a" + repeated("😀", 1999) + "…");
}

}  // namespace encodings_test
