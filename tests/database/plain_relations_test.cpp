// A first statement runs on the word of a brief reading, so that word is held against the two thorough ones.

#include <map>
#include <set>

#include "server/database/connection/connect.h"
#include "server/database/inspect/dependencies.h"
#include "server/database/inspect/row_security.h"
#include "server/database/inspect/stored_schema.h"
#include "tests/support/catch.h"
#include "tests/support/database.h"

namespace plain_relations_test {

namespace {

// Each kind of table with each set of policies, and over each of those each kind of view. A name has the three numbers.
constexpr const char* every_combination = R"sql(
CREATE ROLE plain_owner; CREATE ROLE plain_group; CREATE ROLE plain_reader LOGIN IN ROLE plain_group;
CREATE ROLE plain_bypasser LOGIN BYPASSRLS;
CREATE TABLE closed (id int); ALTER TABLE closed ENABLE ROW LEVEL SECURITY;
CREATE FUNCTION pathless(int) RETURNS boolean LANGUAGE sql AS 'SELECT true';
CREATE FUNCTION definer() RETURNS SETOF int SECURITY DEFINER SET search_path = '' LANGUAGE sql AS 'SELECT 1';
CREATE OPERATOR ### (rightarg = int, function = pathless);
CREATE SCHEMA made;
SET search_path = made, public;
DO $$DECLARE t record; p record; v record; name text; BEGIN
FOR t IN SELECT * FROM unnest(ARRAY[
  'CREATE TABLE @ (id int); ALTER TABLE @ ENABLE ROW LEVEL SECURITY',
  'CREATE TABLE @ (id int)',
  'CREATE TABLE @ (id int); ALTER TABLE @ ENABLE ROW LEVEL SECURITY, OWNER TO plain_reader',
  'CREATE TABLE @ (id int); ALTER TABLE @ ENABLE ROW LEVEL SECURITY, OWNER TO plain_group',
  'CREATE TABLE @ (id int); ALTER TABLE @ ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, OWNER TO plain_group',
  'CREATE TABLE @ () INHERITS (closed)',
  'CREATE TABLE @ (id int); CREATE TABLE public.@_child () INHERITS (@); ALTER TABLE @_child ENABLE ROW LEVEL SECURITY'
]) WITH ORDINALITY each(sql, n) LOOP
FOR p IN SELECT * FROM unnest(ARRAY[
  'CREATE POLICY p ON @ USING (id = current_setting(''app.tenant_id'')::int)',
  'CREATE POLICY p ON @ FOR SELECT TO plain_reader USING (true)',
  'SELECT',
  'CREATE POLICY p ON @ USING (false)',
  'CREATE POLICY p ON @ WITH CHECK (true)',
  'CREATE POLICY p ON @ FOR UPDATE USING (true)',
  'CREATE POLICY p ON @ TO plain_owner USING (true)',
  'CREATE POLICY p ON @ AS RESTRICTIVE USING (true)',
  'CREATE POLICY p ON @ USING (true); CREATE POLICY q ON @ AS RESTRICTIVE USING (false)',
  'CREATE POLICY p ON @ USING (id IN (TABLE closed))',
  'CREATE POLICY p ON @ USING (pathless(id))'
]) WITH ORDINALITY each(sql, n) LOOP
  name := concat('t', t.n, '_p', p.n);
  EXECUTE replace(t.sql || ';' || p.sql, '@', name);
  FOR v IN SELECT * FROM unnest(ARRAY[
    'CREATE VIEW % WITH (security_invoker) AS TABLE @',
    'CREATE VIEW % AS TABLE @',
    'CREATE VIEW % WITH (security_invoker = off) AS TABLE @; ALTER VIEW % OWNER TO plain_owner',
    'CREATE VIEW % WITH (security_invoker) AS TABLE @_v2',
    'CREATE VIEW % WITH (security_invoker) AS SELECT FROM @ WHERE EXISTS (TABLE closed)',
    'CREATE VIEW % WITH (security_invoker) AS SELECT FROM @ WHERE ### id',
    'CREATE VIEW % WITH (security_invoker) AS SELECT FROM @, definer()',
    'CREATE MATERIALIZED VIEW % AS TABLE @ WITH NO DATA'
  ]) WITH ORDINALITY each(sql, n) LOOP
    EXECUTE replace(replace(v.sql, '%', concat(name, '_v', v.n)), '@', name);
  END LOOP;
END LOOP; END LOOP; END$$)sql";

constexpr const char* made_relations = R"(
SELECT relname::text AS subject, 'pg_class'::regclass AS class, oid AS id, 'read' AS way FROM pg_class
WHERE relnamespace = 'made'::regnamespace)";

std::set<std::string> subjects_of(database::Connection& role, const std::string& sql) {
  std::set<std::string> subjects;
  for (const test::Cells& row : test::rows(role, sql)) subjects.insert(row.at(0));
  return subjects;
}

std::set<std::string> those_not_plain(database::Connection& role) {
  std::map<std::string, std::vector<database::Row>> by_subject;
  for (const database::Row& row : role.query(database::query_about_schema_behind(made_relations, {}, {}).brief_sql))
    by_subject[row.text("subject")].push_back(row);
  std::set<std::string> subjects;
  for (const auto& [subject, rows] : by_subject) {
    if (!database::is_plain(rows)) subjects.insert(subject);
  }
  return subjects;
}

}  // namespace

TEST_CASE("a relation that passes for plain has no dependency of note, and no gap in row-level security") {
  const test::Database db(every_combination);
  for (const std::string name : {"plain_reader", "plain_bypasser"}) {
    const auto role = database::connect({db.url(name)});
    role->run_script("SET jit = off");
    const std::set<std::string> not_plain = those_not_plain(*role);
    for (const auto select : {database::select_dependencies_of, database::select_row_security_gaps_of}) {
      const std::set<std::string> found = subjects_of(*role, select(made_relations));
      REQUIRE(found.size() > 100);
      for (const std::string& relation : found) {
        CAPTURE(name, relation);
        CHECK(not_plain.contains(relation));
      }
    }
    if (name != "plain_reader") continue;
    for (const char* usual : {"t1_p1", "t1_p1_v1", "t1_p2_v1", "t2_p3", "t2_p3_v2", "t5_p1_v1"}) {
      CAPTURE(usual);
      CHECK(!not_plain.contains(usual));
    }
  }
}

}  // namespace plain_relations_test
