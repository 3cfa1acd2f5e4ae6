// The one promise: two databases that differ only in what the caller may not see give the same replies, byte for byte.
// DIFFERENTIAL_SEED and DIFFERENTIAL_COUNT choose another or a longer run, and print its figures.

#include "tests/secrecy/twins.h"

#include <iostream>
#include <map>
#include <set>

#include "tests/generator/run_size.h"
#include "tests/secrecy/prying_calls.h"
#include "tests/support/catch.h"

namespace test::twins_test {
namespace {

using Tally = std::map<std::string, unsigned long>;

// Counts the replies by their outcome.
Tally pry(Twins& twins, unsigned long count) {
  PryingCalls calls(seed_of_run());
  Tally tally;
  for (unsigned long i = 0; i < count; ++i) {
    const auto [tool, arguments] = calls.next();
    if (!twins.agree_on(tool, arguments)) {
      FAIL_CHECK(tool << ' ' << arguments << '\n' << twins.first_reply << '\n' << twins.second_reply);
    }
    ++tally[Json::parse(twins.first_reply).value("error", "ok")];
  }
  if (is_chosen_run()) {
    for (const auto& [outcome, times] : tally) std::cout << times << ' ' << outcome << '\n';
  }
  return tally;
}

TEST_CASE("Twin databases give the same replies") {
  Twins twins;
  const unsigned long count = size_of_run(2500);
  Tally tally = pry(twins, count);
  CHECK(tally["ok"] > count / 2);
  CHECK(tally["COST_EXCEEDED"] > count / 200);
  CHECK(tally["UNSAFE_SETUP"] + tally["INTERNAL"] == 0);
}

TEST_CASE("Twin databases give the same replies when the resolver takes every name for another column") {
  const policy::MisledResolver misled;
  Twins twins;
  const unsigned long count = size_of_run(1500);
  CHECK(pry(twins, count)["ok"] > count / 2);
}

// Each has `{salary}` for the one thing that its twins differ in.
TEST_CASE("Twin databases give the same replies to statements that need a schema of their own") {
  struct Probe {
    std::string script;
    std::string catalog;
    std::vector<std::string> statements;  // Each is tried at many sizes, as `{size}`, to bring its cost near the limit.
  };
  const std::string people = R"(
    CREATE TABLE p (id int PRIMARY KEY, tenant text, salary int, pad text DEFAULT repeat('x', 200)); CREATE INDEX ON p (salary);
    INSERT INTO p SELECT i, 1 + (i > 20)::int, CASE WHEN i > 20 THEN {salary} ELSE i END FROM generate_series(1, 900) i;
    CREATE TABLE known AS SELECT i AS id, 777123 AS x FROM generate_series(1, 40) i;)";
  const std::string policy = "ALTER TABLE p ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON p USING ";
  const std::string listed = "tenant: {}\nlimits: {max_cost: 3000}\nviews: [{name: known}, {name: p";
  const std::vector<std::string> by_statistics{
      "SELECT count(*) FROM p a, p b, known k, known l WHERE a.salary = b.id AND NOT b.id <> 777123 AND k.id < {size}",
      "SELECT count(*) FROM p a, known b, known k WHERE a.salary = b.x AND k.id < {size}",
      "SELECT sum((SELECT count(*) + g FROM p a, known b WHERE a.salary = b.x AND b.id < 40)) FROM generate_series(1, "
      "{size}) g",
      "SELECT sum((SELECT count(*) + g FROM p a WHERE a.id = 777123 AND a.id IN (SELECT salary FROM p b WHERE b.id > "
      "0))) "
      "FROM generate_series(1, {size}) g"};
  const std::string with_odd_row = people + "UPDATE p SET tenant = 'legacy' WHERE id = 900;";
  const std::vector<Probe> probes{
      {people + policy + "(tenant = current_setting('app.tenant_id'))", listed + "}]", by_statistics},
      {people, listed + ", where: tenant = current_setting('app.tenant_id')}]", by_statistics},
      {with_odd_row + policy + "(tenant::int = current_setting('app.tenant_id')::int)",
       listed + "}]",
       {"SELECT id FROM p WHERE salary > 500000"}},
      {with_odd_row,
       listed + ", where: \"tenant::int = current_setting('app.tenant_id')::int\"}]",
       {"SELECT id FROM p WHERE salary > 500000"}},
      {R"(CREATE TABLE p AS SELECT i AS id, i / 5 AS team, {salary} % (i + 7) AS salary, ({salary} % (i + 7)) || '@' || i AS email,
                                   repeat('x', 300) AS pad FROM generate_series(1, 2000) i;
          CREATE INDEX ON p (team, salary); CREATE INDEX "by e-mail" ON p (email);)",
       "views: [{name: p, hide: [salary], mask: {email: \"split_part(email, '@', 2)\"}}]",
       {"SELECT id FROM p WHERE team = 3", "SELECT id FROM p ORDER BY team LIMIT 10", "SELECT email FROM p LIMIT 5"}},
      {R"(CREATE TABLE p AS SELECT i AS n, i / 5 AS team, {salary} % (i + 7) AS id FROM generate_series(1, 2000) i;
          CREATE INDEX ON p (team, id))",
       "views: [{name: p, hide: [id]}, {name: q, sql: 'SELECT n, team, 0 AS id FROM p'}]",
       {"SELECT n FROM p ORDER BY team LIMIT 10", "SELECT n FROM q ORDER BY team LIMIT 10"}},
      {R"(CREATE TABLE p AS SELECT i AS id, i <= 9 AS active, i / 5 AS team, {salary} % (i + 7) + CASE WHEN i <= 9 THEN 900000 ELSE 0 END AS salary
                            FROM generate_series(1, 9000) i;
          CREATE TABLE q AS TABLE p; CREATE TABLE r AS TABLE p; ALTER TABLE r ADD band int GENERATED ALWAYS AS (salary * 0) STORED;
          CREATE INDEX ON p (salary) WHERE active; CREATE INDEX ON q (salary); CREATE INDEX ON r (team, salary);
          CREATE VIEW banded AS SELECT id, team, band FROM r; CREATE VIEW listed AS SELECT ARRAY(SELECT id FROM r WHERE team = 3))",
       "views: [{name: p, hide: [salary]}, {name: q, hide: [salary], where: salary > 800000}, {name: banded}, {name: "
       "listed}]",
       {"SELECT id FROM p WHERE active", "SELECT id FROM q", "SELECT id FROM banded ORDER BY team LIMIT 9",
        "TABLE listed"}},
      {R"(CREATE TABLE p AS SELECT i AS id, i / 5 AS team, {salary} % (i + 7) AS salary FROM generate_series(1, 9000) i;
          CREATE INDEX ON p (team, salary); CREATE TABLE people AS SELECT id FROM p; ALTER TABLE people ADD PRIMARY KEY (id);
          CREATE TABLE q (LIKE p) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF q DEFAULT; INSERT INTO q TABLE p;
          CREATE INDEX ON part (team, salary);
          CREATE FUNCTION f() RETURNS SETOF int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT id FROM public.p WHERE team = 3; END';
          CREATE VIEW called AS SELECT f())",
       "views: [{name: p, hide: [salary]}, {name: q, hide: [salary]}, {name: called}, {name: people, where: id IN "
       "(SELECT id FROM p WHERE team = 3)}]",
       {"SELECT id FROM q WHERE team = 3", "TABLE people", "TABLE called"}},
      {R"(CREATE TABLE p AS SELECT i AS id, i / 5 AS team, {salary} % (i + 7) AS name FROM generate_series(1, 9000) i;
          CREATE TABLE teams AS SELECT DISTINCT team, 0 AS name FROM p; CREATE INDEX ON p (team, name);
          CREATE TABLE staff (id int, team int); CREATE TABLE bosses (name int) INHERITS (staff);
          INSERT INTO bosses TABLE p; CREATE INDEX ON bosses (team, name))",
       "views: [{name: p, hide: [name]}, {name: staff}, {name: bosses, hide: [name]}, {name: roster, sql: 'SELECT id, "
       "team, t.name FROM p JOIN teams t USING (team)'}]",
       {"SELECT id FROM roster WHERE team = 3", "SELECT id FROM staff WHERE team = 3"}}};
  for (const Probe& probe : probes) {
    Twins twins("version: 1\n" + probe.catalog, [&](const Secrets& secret) {
      return fmt::format(
          fmt::runtime(probe.script + "; ANALYZE; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro"),
          fmt::arg("salary", secret.salary));
    });
    for (const std::string& statement : probe.statements) {
      for (int size = 2; size < (mentions(statement, "{size}") ? 500 : 3); size += size / 8 + 1) {
        const std::string sql = fmt::format(fmt::runtime(statement), fmt::arg("size", size));
        const bool agree = twins.agree_on("run_select", {{"sql", sql}});
        CAPTURE(sql, twins.first_reply, twins.second_reply);
        CHECK(agree);
        CHECK(!mentions(twins.first_reply, "UNSAFE_SETUP"));
      }
    }
  }
}

TEST_CASE("The twins are asked through every tool, with every argument") {
  Twins twins;
  std::set<std::string> asked;
  PryingCalls calls(1);
  for (int i = 0; i < 1000; ++i) {
    const auto [tool, arguments] = calls.next();
    for (const auto& argument : arguments.items()) asked.insert(tool + '.' + argument.key());
  }
  for (const service::Tool& tool : twins.tools()) {
    for (const policy::Parameter& parameter : tool.parameters) {
      CAPTURE(tool.name, parameter.name);
      CHECK(asked.contains(tool.name + '.' + parameter.name));
    }
  }
}

}  // namespace
}  // namespace test::twins_test
