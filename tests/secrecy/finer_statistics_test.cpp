// Statistics that are about fewer rows than a whole table's: those of one key, or of one tenant's partition.

#include "tests/secrecy/setups.h"

namespace test::finer_statistics_test {
namespace {

using namespace setups;

constexpr const char* columns =
    "tenant_id int, patient_id int REFERENCES patients, dx dx, is_ill boolean, is_treated boolean";

// The planner cannot tell from this that a partition has none of the tenant's rows.
const std::string rule = "tenant_id::text = current_setting('app.tenant_id')";

// The other tenant's patient is ill, or not.
double cost_of(const std::string& condition, const std::string& tables, bool by_policy, bool is_ill) {
  const std::string policy =
      fmt::format("ALTER TABLE visits ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON visits USING ({});", rule);
  const Database db(fmt::format(R"(
    CREATE TYPE dx AS ENUM ('flu', 'hiv'); CREATE TABLE patients (id int PRIMARY KEY); INSERT INTO patients VALUES (1), (2), (3);
    {tables};
    INSERT INTO visits SELECT least(patient, 2), patient, CASE WHEN ill THEN 'hiv' ELSE 'flu' END::dx, ill, CASE WHEN ill THEN true END
    FROM (VALUES (1, false), (2, {ill}), (3, NOT {ill})) each(patient, ill), generate_series(1, 2000);
    {policy} ANALYZE visits; GRANT SELECT ON visits TO agent_ro)",
                                fmt::arg("tables", tables), fmt::arg("ill", is_ill),
                                fmt::arg("policy", by_policy ? policy : "")));
  Server server(db.url(),
                "version: 1\ntenant: {}\nviews: [{name: visits, " + (by_policy ? "" : "where: " + rule) + "}]");
  REQUIRE(server.outcome("SELECT count(*) FROM visits, generate_series(1, 10000) WHERE " + condition) == "ok");
  return server.audit_events().back().at("cost").get<double>();
}

TEST_CASE("Extended statistics do not tell which values go with a key") {
  const std::string condition =
      GENERATE(as<std::string>(), "dx = 'hiv'", "is_ill", "is_treated IS NULL") + " AND patient_id = 2";
  const std::string tables = fmt::format(
      "CREATE TABLE visits ({}); CREATE STATISTICS s ON patient_id, dx, is_ill, is_treated FROM visits", columns);
  const bool by_policy = GENERATE(false, true);
  CAPTURE(condition, by_policy);
  CHECK(cost_of(condition, tables, by_policy, true) == cost_of(condition, tables, by_policy, false));
}

TEST_CASE("A partition's statistics do not tell how common a value is in it") {
  const std::string condition =
      GENERATE(as<std::string>(), "dx = 'hiv'", "is_ill", "NOT is_ill") + " AND patient_id = 2";
  const std::string tables = fmt::format(R"(CREATE TABLE visits ({}) PARTITION BY LIST (patient_id);
    CREATE TABLE second PARTITION OF visits FOR VALUES IN (2); CREATE TABLE others PARTITION OF visits DEFAULT)",
                                         columns);
  const bool by_policy = GENERATE(false, true);
  CAPTURE(condition, by_policy);
  CHECK(cost_of(condition, tables, by_policy, true) == cost_of(condition, tables, by_policy, false));
}

}  // namespace
}  // namespace test::finer_statistics_test
