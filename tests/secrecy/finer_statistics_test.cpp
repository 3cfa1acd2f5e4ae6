// Statistics that a constant which the planner is told could lead it to: those of one key's rows, of one tenant's
// partition, or of a joined column.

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

// From release 17, the planner asks how long a column's arrays are.
TEST_CASE("The statistics of an array's elements change no cost") {
  const auto cost_with = [](const char* element) {
    const Database db(fmt::format(R"(
      CREATE TABLE t AS SELECT 2 AS tenant_id, ARRAY(SELECT {} FROM generate_series(1, 20) j) AS tags FROM generate_series(1, 2000) i;
      ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({}); ANALYZE t; GRANT SELECT ON t TO agent_ro)",
                                  element, rule));
    Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]");
    REQUIRE(server.outcome("SELECT unnest(a.tags) FROM t a, t b ORDER BY 1") == "ok");
    return server.audit_events().back().at("cost").get<double>();
  };
  CHECK(cost_with("i") == cost_with("i + j"));
}

TEST_CASE("A view's join does not carry a key's constant to a column that is no key") {
  const std::string join =
      "SELECT c.day FROM calendar c " +
      GENERATE(as<std::string>(), "JOIN visits v ON v.day = c.day WHERE " + rule,
               "JOIN visits v ON v.day + 0 = c.day WHERE " + rule,
               "FULL JOIN (SELECT day FROM visits WHERE " + rule + ") v ON v.day = c.day",
               "JOIN public.visits_on(c.day) ON true", "JOIN visits v ON NOT v.day <> c.day WHERE " + rule,
               "JOIN LATERAL (SELECT v.day = c.day AS hit FROM visits v WHERE " + rule + ") v ON hit",
               "CROSS JOIN LATERAL (VALUES (c.day)) x(d) JOIN visits v ON v.day = d WHERE " + rule);
  const std::string entry = GENERATE_COPY(as<std::string>(), "{name: by_day}", "{name: by_day, sql: \"" + join + "\"}");
  const auto cost_with = [&](const std::string& day) {
    const Database db(fmt::format(R"(
      CREATE TABLE calendar (day date PRIMARY KEY); INSERT INTO calendar VALUES ('2024-07-04'), ('2024-09-09');
      CREATE TABLE visits AS SELECT 2 AS tenant_id, date '{}' AS day FROM generate_series(1, 2000);
      CREATE INDEX ON visits ((day + 0));
      CREATE FUNCTION visits_on(d date) RETURNS SETOF visits STABLE BEGIN ATOMIC SELECT * FROM visits WHERE day = d AND {}; END;
      CREATE VIEW by_day AS {}; ANALYZE calendar, visits; GRANT SELECT ON calendar, visits, by_day TO agent_ro)",
                                  day, rule, join));
    Server server(db.url(),
                  "version: 1\ntenant: {}\nallow: {functions: [public.visits_on]}\nviews: [" + entry +
                      "]\ncheck: {accept: [{code: NO_TENANT_FILTER, subject: public.by_day, reason: Shared.}]}");
    REQUIRE(server.outcome("SELECT count(*) FROM by_day, generate_series(1, 10000) WHERE day = '2024-07-04'") == "ok");
    return server.audit_events().back().at("cost").get<double>();
  };
  CAPTURE(entry);
  CHECK(cost_with("2024-07-04") == cost_with("2024-09-09"));
}

TEST_CASE("No form of equality carries a constant to another column, and each gives the right rows") {
  const std::string calendar =
      GENERATE(as<std::string>(), "(day date PRIMARY KEY)",
               "(day date) PARTITION BY RANGE (day); CREATE TABLE all_days PARTITION OF calendar DEFAULT");
  const auto costs_with = [&](const std::string& day) {
    const Database db(fmt::format(R"(
      CREATE TABLE calendar {calendar}; INSERT INTO calendar VALUES ('2024-07-04'), ('2024-09-09');
      CREATE TABLE holidays (day date PRIMARY KEY); INSERT INTO holidays SELECT * FROM calendar;
      CREATE TABLE visits (id int, tenant_id int, day date, planned date REFERENCES holidays, PRIMARY KEY (id, planned));
      INSERT INTO visits SELECT n, 2, '{day}', '2024-09-09' FROM generate_series(1, 2000) n;
      INSERT INTO visits SELECT 0, 1, day, day FROM calendar;
      CREATE TABLE guarded (LIKE visits INCLUDING ALL); CREATE TABLE punctual (LIKE visits INCLUDING ALL);
      INSERT INTO guarded TABLE visits; INSERT INTO punctual TABLE visits;
      ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON guarded USING ({rule});
      ALTER TABLE punctual ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON punctual USING ({rule} AND day = planned);
      CREATE VIEW by_day AS SELECT c.day FROM calendar c JOIN visits v USING (day) WHERE {rule};
      CREATE VIEW flat WITH (security_invoker) AS SELECT c.day FROM calendar c JOIN guarded v USING (day);
      ANALYZE calendar, holidays, visits, guarded, punctual; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)",
                                  fmt::arg("calendar", calendar), fmt::arg("day", day), fmt::arg("rule", rule)));
    Server server(db.url(), fmt::format(R"(version: 1
tenant: {{}}
views: [{{name: by_day}}, {{name: flat}}, {{name: holidays}}, {{name: calendar}}, {{name: guarded}}, {{name: punctual}},
        {{name: kept, sql: "SELECT planned FROM visits WHERE {} AND planned = day"}}])",
                                        rule));
    std::vector<double> costs;
    for (const char* rows : {"by_day WHERE day", "flat WHERE day", "kept WHERE planned", "punctual WHERE planned",
                             "by_day v JOIN holidays h ON h.day = v.day WHERE h.day",
                             "flat v JOIN holidays h ON h.day = v.day WHERE h.day"}) {
      for (const char* test : {"= '2024-07-04'", "= date '2024-07-04'", "IN ('2024-07-04')",
                               "BETWEEN '2024-07-04' AND '2024-07-04'", "<> '2024-07-04'", "<> date '2024-07-04'"}) {
        std::string from = fmt::format("{} {}", rows, test);
        if (test[0] == '<') from.insert(from.find("WHERE") + 5, " NOT");
        CAPTURE(from);
        CHECK(server.value("SELECT count(*) FROM generate_series(1, 10000), " + from) == 10000);
        costs.push_back(server.audit_events().back().at("cost").get<double>());
      }
    }
    return costs;
  };
  CAPTURE(calendar);
  // A merge join's cost differs a little with the range of days, whatever the constant.
  CHECK_THAT(costs_with("2024-07-04"), Catch::Approx(costs_with("2024-09-09")).epsilon(0.01));
}

}  // namespace
}  // namespace test::finer_statistics_test
