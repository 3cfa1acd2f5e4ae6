// The second guard on x.f. pg_typeof takes any value, so `x.pg_typeof` is a call wherever it is not a column.

#include "policy/validate/disguised_calls.h"

#include "policy/rewrite/checked_select.h"
#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"
#include "server/database/execute/guarded_select.h"
#include "server/database/inspect/schema_cache.h"
#include "tests/policy/outcomes.h"

namespace disguised_calls_test {

using test::expect;

namespace {

constexpr const char* script = R"sql(
  CREATE TYPE agent.pair AS (a int, b text);
  CREATE TABLE agent.things (id int, name text, date date, text text, position int, cid int, pg_typeof text, one agent.pair);
  INSERT INTO agent.things VALUES (1, 'n', '2026-01-02', 't', 3, 4, 'a column', '(1,x)');
  GRANT SELECT ON agent.things TO agent_ro)sql";

const std::string yaml = test::catalog_of({"agent.things", "agent.customers"});

// Checks statements with facts that a test has falsified, which makes the resolver wrong.
class Stage {
 public:
  template <class Falsify>
  std::string outcome(const std::string& sql, const Falsify& falsify) {
    const policy::Statement statement(std::make_shared<policy::ParseTree>(sql, sql.size()), catalog_);
    policy::DatabaseFacts known = facts_for(statement);
    for (auto& [view, facts] : known.views) {
      auto copy = std::make_shared<policy::ViewFacts>(*facts);
      falsify(*copy);
      facts = copy;
    }
    REQUIRE_NOTHROW(policy::Resolution(statement, catalog_, known));
    try {
      const policy::CheckedSelect checked(statement, catalog_, known);
      database::Transaction transaction(*connection_, database::guards_for(checked, catalog_, "1"));
      database::GuardedSelect(transaction, checked, {}, catalog_).explain();
      return "planned";
    } catch (const base::Error& error) {
      return "refused: " + error.message;
    } catch (const database::SqlFailure& failure) {
      return "not confirmed: " + failure.sqlstate;
    }
  }

  // With no resolver at all.
  bool guard_alone_refuses(const std::string& sql) {
    const policy::Statement statement(std::make_shared<policy::ParseTree>(sql, sql.size()), catalog_);
    try {
      const std::string confirmation = refuse_disguised_calls(statement, catalog_, facts_for(statement), {}, {});
      if (!confirmation.empty()) database::Transaction(*connection_, {std::chrono::seconds(5)}).query(confirmation);
      return false;
    } catch (const base::Error&) {
      return true;
    } catch (const database::SqlFailure& failure) {
      return failure.sqlstate == "42703";
    }
  }

  // Whether PostgreSQL, left to itself, makes the call.
  bool calls_pg_typeof(const std::string& sql) {
    db_.run("SET search_path = agent; CREATE OR REPLACE TEMP VIEW probe AS SELECT 1 FROM (" + sql + ") q");
    return db_.value(
               "SELECT ev_action LIKE '%:funcid ' || 'pg_typeof'::regproc::oid || ' %' FROM pg_rewrite "
               "WHERE ev_class = 'probe'::regclass") == "t";
  }

 private:
  policy::DatabaseFacts facts_for(const policy::Statement& statement) {
    database::Transaction transaction(*connection_, {std::chrono::seconds(5)});
    return cache_.facts_for(transaction, statement);
  }

  test::Database db_{script};
  policy::Catalog catalog_ = test::catalog_from(yaml);
  database::SchemaCache cache_{catalog_};
  std::unique_ptr<database::Connection> connection_ = database::connect({db_.url()});
};

}  // namespace

TEST_CASE("a resolver that is wrong lets no call through") {
  Stage stage;
  static const auto shaped = [](const policy::Shape& shape) {
    return std::make_shared<const policy::DataType>(policy::DataType{.shape = shape});
  };
  const auto add_a_column = [](policy::ViewFacts& facts) { facts.columns.push_back({"pg_column_size"}); };
  CHECK(stage.outcome("SELECT c.id FROM customers c", add_a_column) == "planned");
  CHECK(stage.outcome("SELECT c.pg_column_size FROM customers c", add_a_column) == "not confirmed: 42703");

  const auto add_a_field = [](policy::ViewFacts& facts) {
    facts.columns[0].type = shaped(policy::Shape::row({{"pg_typeof"}}));
  };
  CHECK(stage.outcome("SELECT (id).pg_typeof FROM customers", add_a_field).starts_with("refused: pg_typeof cannot"));
  CHECK(stage
            .outcome("SELECT f.pg_typeof FROM customers, coalesce((SELECT 1), 2) g, unnest(ARRAY(SELECT id)) f",
                     add_a_field)
            .starts_with("refused: pg_typeof cannot"));

  const auto take_a_row_for_a_value = [](policy::ViewFacts& facts) { facts.columns.back().type = shaped({}); };
  CHECK(stage.outcome("SELECT pg_typeof.pg_typeof FROM things, coalesce(one) pg_typeof", take_a_row_for_a_value)
            .starts_with("refused: pg_typeof cannot"));

  // The alias list renames the real column, which is further to the front than was believed.
  const auto move_columns_back = [](policy::ViewFacts& facts) { facts.columns.insert(facts.columns.begin(), {"x"}); };
  CHECK(stage.outcome("SELECT t.pg_typeof FROM things t(a, b, c, d, e, f, g)", move_columns_back) ==
        "not confirmed: 42703");
}

TEST_CASE("the second guard alone refuses each call that looks like a column") {
  Stage stage;
  for (const std::string sql : {
           "SELECT c.pg_typeof FROM customers c",
           "SELECT agent.customers.pg_typeof FROM customers",
           "SELECT t.pg_typeof FROM things t(a, b, c, d, e, f, g)",
           "SELECT (t.one).pg_typeof FROM things t",
           "SELECT (f.*).pg_typeof FROM abs(1) f(pg_typeof)",
           "SELECT pg_typeof.pg_typeof FROM text(json_array_elements_text('[]')) pg_typeof",
           "SELECT t.pg_typeof FROM (SELECT 1 AS pg_typeof) t(renamed)",
           "SELECT t.pg_typeof FROM (SELECT 1 AS a UNION SELECT 1 AS pg_typeof) t",
           "SELECT t.pg_typeof FROM (SELECT c.* AS pg_typeof FROM customers c) t",
           "SELECT t.pg_typeof FROM (SELECT c.* FROM customers c, things) t",
           "SELECT t.pg_typeof FROM (SELECT n.*, 1 AS pg_typeof FROM (SELECT) n) t(a)",
           "SELECT (SELECT x.pg_typeof FROM (SELECT t.* FROM (things t CROSS JOIN abs(1)) j) x) FROM abs(1) t",
           "WITH c(a) AS (SELECT 1 AS pg_typeof) SELECT c.pg_typeof FROM c",
           "WITH c(pg_typeof) AS (SELECT 1) SELECT t.pg_typeof FROM c t(a)",
           "SELECT j.pg_typeof FROM things JOIN customers USING (id) AS j",
           "SELECT j.pg_typeof FROM ((SELECT 1 AS pg_typeof) t CROSS JOIN abs(1)) j(a)",
           "SELECT (SELECT t.pg_typeof FROM abs(1) t) FROM things t",
           "SELECT (SELECT x FROM things t, (SELECT t.pg_typeof AS x) u) FROM abs(1) t",
           "SELECT (SELECT 1 FROM things t, abs(1) a JOIN abs(2) b ON t.pg_typeof IS NULL) FROM abs(1) t",
           "SELECT (SELECT \"coalesce\".pg_typeof FROM coalesce(1)) FROM things \"coalesce\"",
           "SELECT (SELECT abs.pg_typeof FROM abs(1)) FROM things abs",
           "SELECT (VALUES (1) ORDER BY \"*VALUES*\".pg_typeof) FROM things \"*VALUES*\"",
       }) {
    CAPTURE(sql);
    CHECK(stage.calls_pg_typeof(sql));
    CHECK(stage.guard_alone_refuses(sql));
  }
  CHECK(stage.guard_alone_refuses("SELECT s.regrole FROM lower('postgres') s"));  // A cast.
}

TEST_CASE("a cast around a function does not name its column after the alias") {
  test::Database db(script);
  test::Server server(db.url(), yaml);
  const std::string setting = R"(json_array_elements_text('["app.tenant_id"]'))";
  for (const std::string& cast : {"text(" + setting + ")", "CAST(" + setting + " AS text)",
                                  "TREAT(" + setting + " AS text)", "text(" + setting + "::text)"}) {
    expect(server, "INVALID_QUERY",
           {"SELECT current_setting.current_setting FROM " + cast + " current_setting",
            "SELECT upper.upper FROM " + cast + " upper"});
    CHECK(server.value("SELECT value FROM " + cast + " f") == "app.tenant_id");
    CHECK(server.value("SELECT f.current_setting FROM " + cast + " f(current_setting)") == "app.tenant_id");
  }
}

TEST_CASE("columns that are named like functions keep working") {
  test::Database db(script);
  test::Server server(db.url(), yaml);
  expect(
      server, "ok",
      {"SELECT t.name, t.date, t.text, t.position, t.cid FROM things t",
       "SELECT s.name, s.date, s.text, s.position FROM (SELECT lower(name) name, date, text, position FROM things) s",
       "SELECT (t).name, (t).date, e.value FROM things t, jsonb_each('{}') e",
       "WITH RECURSIVE r(cid) AS (SELECT 1 UNION SELECT r.cid FROM r) CYCLE cid SET c USING p SELECT r.cid FROM r",
       "SELECT t.cid FROM ROWS FROM (json_to_record('{}') AS (cid int)) t",
       "SELECT t.cid FROM things t UNION SELECT t.id FROM customers t",
       "WITH x AS (SELECT c.cid FROM things c) SELECT x.cid, c.name FROM x, customers c",
       "SELECT t.n FROM (SELECT count(t.cid) n FROM things t) t", "SELECT t.cid FROM things t, generate_series(1, 2)"});
  for (const char* from :
       {"things t", "things t(a, b)", "things t TABLESAMPLE system (100)", "(TABLE things) t",
        "(SELECT x.* FROM things x JOIN (SELECT 1 id) y USING (id)) t",
        "(SELECT pg_typeof::text FROM things UNION ALL SELECT 'z' ORDER BY 1) t", "(things CROSS JOIN abs(1)) t",
        "things a JOIN things b USING (pg_typeof) AS t", "lower('A COLUMN') t(pg_typeof)",
        R"(json_to_record('{"pg_typeof": "a column"}') t(pg_typeof text))"}) {
    CAPTURE(from);
    CHECK(server.value(std::string("SELECT t.pg_typeof FROM ") + from) == "a column");
  }
}

TEST_CASE("the name of a column that was just dropped reaches no function") {
  test::Database db(script);
  test::Server server(db.url(), yaml);
  CHECK(server.value("SELECT t.pg_typeof FROM things t") == "a column");
  db.run("ALTER TABLE agent.things DROP pg_typeof");
  expect(server, "INVALID_QUERY", {"SELECT t.pg_typeof FROM things t", "SELECT s.pg_typeof FROM (TABLE things) s"});
}

TEST_CASE("a function in an extension's schema is no column either") {
  test::Database db(std::string(script) + R"sql(;
    CREATE EXTENSION citext SCHEMA public;
    ALTER TABLE agent.things ADD word citext, ADD secret text;
    CREATE FUNCTION public.secret(agent.things) RETURNS text LANGUAGE sql RETURN 'CANARY')sql");
  test::Server server(db.url(), yaml);
  expect(server, "ok", {"SELECT t.word, t.secret FROM things t"});
  db.run("ALTER TABLE agent.things DROP secret");
  expect(server, "INVALID_QUERY", {"SELECT t.word, t.secret FROM things t"});
}

}  // namespace disguised_calls_test
