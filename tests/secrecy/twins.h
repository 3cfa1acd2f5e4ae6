// Two databases that differ only in what tenant 1 may not see, behind one catalog.
#pragma once

#include <fmt/core.h>

#include "tests/support/server.h"

namespace test {

// All that the twins differ in.
struct Secrets {
  int id;
  const char* name;
  int salary;
  const char* born;
};

inline constexpr Secrets first_secrets{777, "CANARY", 777123, "1977-07-07"};
inline constexpr Secrets second_secrets{778, "ZEBRAS", 111456, "2019-09-09"};

// Each way to hide rows has a table of its own, with the same people. A filter is costly, so that PostgreSQL would
// sooner run a caller's conditions. The hidden rows are most of each table, and so make its statistics.
inline std::string twin_script(const Secrets& secret) {
  constexpr const char* script = R"sql(
    CREATE EXTENSION citext SCHEMA public;
    CREATE DOMAIN amount AS bigint;
    CREATE TABLE people (id int PRIMARY KEY, tenant_id int, boss int, name text, email citext, salary amount, born date,
                         rating float8, doc jsonb, token text);
    CREATE INDEX ON people (boss); CREATE INDEX ON people (name); CREATE INDEX ON people (salary);
    CREATE INDEX ON people (born);
    INSERT INTO people
    SELECT i, 1, i / 2, 'own ' || i, 'Own' || i || '@one', i, date '2000-01-01' + i, i, to_jsonb(i), '{name}'
    FROM generate_series(1, 12) i
    UNION ALL
    SELECT CASE i WHEN 100 THEN {id} ELSE i END, 2, i % 12, '{name}', '{name}@two', {salary}, '{born}', {salary},
           '"{name}"', '{name}'
    FROM generate_series(100, 400) i;
    CREATE TABLE members AS SELECT id AS member, tenant_id FROM people;
    DO $$DECLARE name text; BEGIN
      FOREACH name IN ARRAY '{{by_policy,under_view,by_where,for_sql,for_view,for_barrier,for_join,by_member}}'::text[] LOOP
        EXECUTE format('CREATE TABLE %I (LIKE people INCLUDING ALL); INSERT INTO %1$I TABLE people', name);
      END LOOP;
    END$$;
    ALTER TABLE by_member DROP tenant_id;
    ALTER TABLE for_join DROP tenant_id;
    ALTER TABLE by_policy ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON by_policy USING ({own});
    ALTER TABLE under_view ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON under_view USING ({own});
    CREATE VIEW over_policy WITH (security_invoker) AS SELECT {shown} FROM under_view;
    CREATE VIEW by_view AS SELECT {shown} FROM for_view WHERE {own};
    CREATE VIEW by_barrier WITH (security_barrier) AS SELECT {shown} FROM for_barrier WHERE {own};
    CREATE VIEW by_join AS SELECT {shown} FROM for_join JOIN members ON member = id WHERE {own};
    CREATE TABLE masked AS
      SELECT id, boss, name || ' {name}' AS name, email, salary + {salary} * 1000 AS salary, born, rating, doc, token
      FROM people WHERE tenant_id = 1;
    CREATE TABLE other_types AS
      SELECT id::bigint, boss::numeric, name::varchar(9), email::text, salary::int, born::timestamp, rating::real, doc
      FROM people WHERE tenant_id = 1;
    ANALYZE;
    GRANT USAGE ON SCHEMA public TO agent_ro;
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)sql";
  return fmt::format(script, fmt::arg("id", secret.id), fmt::arg("name", secret.name),
                     fmt::arg("salary", secret.salary), fmt::arg("born", secret.born),
                     fmt::arg("shown", "id, boss, name, email, salary, born, rating, doc"),
                     fmt::arg("own", "tenant_id + 0 + 0 + 0 + 0 + 0 + 0 = current_setting('app.tenant_id')::int"));
}

inline constexpr const char* twin_catalog = R"yaml(
version: 1
tenant: {}
limits: {max_cost: 600}
views:
  - {name: by_policy, key: [id], hide: [token, tenant_id]}
  - {name: over_policy, key: [id]}
  - name: by_where
    key: [id]
    hide: [token, tenant_id]
    where: tenant_id + 0 + 0 + 0 + 0 + 0 + 0 = current_setting('app.tenant_id')::int
    joins: [{columns: [boss], references: by_policy}]
  - name: by_member
    key: [id]
    hide: [token]
    where: id IN (SELECT member FROM members WHERE tenant_id = current_setting('app.tenant_id')::int)
  - name: by_sql
    key: [id]
    sql: |
      SELECT id, boss, name, email, salary, born, rating, doc FROM for_sql
      WHERE tenant_id + 0 + 0 + 0 + 0 + 0 + 0 = current_setting('app.tenant_id')::int
  - {name: by_view, key: [id]}
  - {name: by_barrier, key: [id]}
  - {name: by_join, key: [id]}
  - {name: masked, key: [id], hide: [token], mask: {name: "left(name, 4)", salary: salary % 1000, email: hash}}
  - {name: other_types}
metrics:
  - {name: payroll, view: by_where, sql: sum(salary), time: born}
  - {name: heads, view: by_policy, sql: count(*), time: born}
  - {name: rated, view: by_view, sql: max(rating), time: born}
queries:
  - name: paid_above
    parameters: [{name: salary, type: bigint}, {name: name, type: text}, {name: times, type: integer}]
    sql: SELECT count(*) FROM by_policy, generate_series(1, $3) WHERE salary > $1 AND name >= $2
  - name: born_on
    parameters: [{name: day, type: text}]
    sql: SELECT id FROM by_where WHERE born = $1 AND 1 / (id - 777) <= 0 ORDER BY id
)yaml";

class Twins {
 public:
  explicit Twins(const std::string& catalog = twin_catalog,
                 const std::function<std::string(const Secrets&)>& script = twin_script)
      : first_database_(script(first_secrets)),
        second_database_(script(second_secrets)),
        first_(first_database_.url(), catalog),
        second_(second_database_.url(), catalog) {}

  // Whether both reply alike, byte for byte.
  bool agree_on(const std::string& tool, const Json& arguments) {
    first_reply = first_.service().call(tool, arguments, {first_.caller()}).json();
    second_reply = second_.service().call(tool, arguments, {second_.caller()}).json();
    return first_reply == second_reply;
  }

  const std::vector<service::Tool>& tools() { return first_.service().tools(); }

  std::string first_reply;
  std::string second_reply;

 private:
  Database first_database_;
  Database second_database_;
  Server first_;
  Server second_;
};

}  // namespace test
