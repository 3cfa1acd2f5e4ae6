#include <fmt/core.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "tests/rewrite/billing.h"
#include "tests/support/action_stage.h"
#include "tests/support/proxy.h"

namespace test::rules_test {
namespace {

void check_answers(Server& server, const Answers& answers) {
  for (const auto& [sql, expected] : answers) {
    CAPTURE(sql);
    CHECK(lines_of(server.select(sql)) == expected);
  }
}

TEST_CASE("SQL that worked on a table works under its rules") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog);
  check_answers(server,
                {{"SELECT count(*), count(DISTINCT email) FROM users", "18000 18000"},
                 {"SELECT name, phone + 1 FROM public.users WHERE public.users.id = 7; -- last", "User 7 8"},
                 {"SELECT b, d FROM users u(a, b, c, d) WHERE a = 7 AND b ~ 'U'", "User 7 7"},
                 {"SELECT count(*) FROM ONLY users", "18000"},
                 {"SELECT count(*) FROM ONLY/**/(public . users)x", "18000"},
                 {"SELECT count(*) FROM\"users\"*", "18000"},
                 {"SELECT count(*) FROM U&\"us!0065rs\" UESCAPE '!' WHERE id < 11", "9"},
                 {"SELECT count(*) FROM (TABLE users) u", "18000"},
                 {"SELECT count(*) FROM users u TABLESAMPLE bernoulli (100) REPEATABLE (1) WHERE name ~ 'r'", "18000"},
                 {"SELECT count(*) FROM users TABLESAMPLE system (0)", "0"},
                 {"SELECT count(*) FROM invoices JOIN users ON billed_to = email", "90"},
                 {"SELECT count(*) FROM invoices i LEFT JOIN users u ON u.id = i.user_id WHERE u.id IS NULL", "10"},
                 {"SELECT (u).name, to_jsonb(u) ->> 'phone' FROM users u WHERE id = 7", "User 7 7"},
                 {"SELECT (SELECT public.users.id FROM (SELECT 1 AS id) users) FROM users WHERE id = 7", "7"},
                 {"WITH invoices AS (SELECT 1 AS id, 99 AS cents) SELECT count(*) FROM large", "10"},
                 {"SELECT half FROM report.large WHERE id = 92", "46.0000000000000000"},
                 {"SELECT 'paid'::plan = plan FROM users WHERE id = 7", "true"}});
}

TEST_CASE("A query that groups by the primary key may select other columns") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog);
  check_answers(
      server,
      {{"SELECT name FROM users WHERE id = 7 GROUP BY id", "User 7"},
       {"SELECT u.id, upper(name), sum(cents) FROM users u JOIN invoices i ON user_id = u.id "
        "WHERE u.id = 7 GROUP BY 1 HAVING plan = 'paid' ORDER BY joined",
        "7 USER 7 7"},
       {"SELECT prefs ->> 'n', (SELECT u.name) FROM users u WHERE id = 7 GROUP BY (u.id)", "1 User 7"},
       {"SELECT name, prefs ->> 'n' FROM (SELECT u.*, count(*) FROM users u GROUP BY id) x WHERE id = 7", "User 7 1"},
       {"SELECT count(*) FROM (SELECT * FROM users GROUP BY id) x", "18000"},
       {"SELECT name FROM users WHERE id = 7 GROUP BY GROUPING SETS ((id), (id, plan))", "User 7; User 7"},
       {"SELECT name, plan FROM users WHERE id = 7 GROUP BY id, ROLLUP (name) ORDER BY 1", "User 7 paid; null paid"},
       {"SELECT to_jsonb(i) ->> 'cents' FROM invoices i WHERE id = 7 GROUP BY id", "7"}});
  CHECK(server.outcome("SELECT name FROM users GROUP BY plan") == "INVALID_QUERY");
  CHECK(server.outcome("SELECT name FROM users GROUP BY ROLLUP (id)") == "INVALID_QUERY");
}

TEST_CASE("Grouping by the primary key keeps subtotals, and columns that have no equality") {
  const Database db(R"(
    CREATE TYPE agent.wrapped AS (doc json);
    CREATE TABLE agent.t (id int PRIMARY KEY, doc json, x xml, w agent.wrapped, secret text);
    INSERT INTO agent.t VALUES (1, '{"k": "v"}', '<a/>', ROW('1')); GRANT SELECT ON agent.t TO agent_ro)");
  Server server(db.url(), with_views("  - {name: agent.t, hide: [secret]}"));
  check_answers(server,
                {{"SELECT doc ->> 'k' FROM t GROUP BY id, ROLLUP (t.doc ->> 'k') ORDER BY 1", "v; null"},
                 {"SELECT doc ->> 'k' AS k, doc ->> 'x' FROM t GROUP BY id, CUBE (k) ORDER BY 1", "v null; null null"},
                 {"SELECT x, (w).doc FROM t GROUP BY id", "<a/> 1"}});
}

TEST_CASE("Views of one name in two schemas can be read together") {
  const Database db(billing_script +
                    "CREATE TABLE agent.users AS SELECT 7 AS id; GRANT SELECT ON agent.users TO agent_ro");
  Server server(db.url(), billing_catalog + "  - {name: agent.users, where: id > 0}\n");
  check_answers(server,
                {{"SELECT name FROM agent.users, public.users WHERE agent.users.id = public.users.id", "User 7"}});
}

TEST_CASE("A first statement may lack the dotted names that its view's SQL has") {
  const Database db;
  Server server(db.url(), "version: 1\nviews: [{name: report.one, sql: SELECT v.column1 AS n FROM (VALUES (1)) v}]");
  check_answers(server, {{"SELECT * FROM one", "1"}});
}

TEST_CASE("What is hidden does not exist") {
  Database db(billing_script);
  Server server(db.url(), billing_catalog);
  REQUIRE(server.outcome("SELECT * FROM users LIMIT 1") == "ok");
  db.run("ALTER TABLE public.users ADD ssn text DEFAULT 'CANARY new'");
  for (const char* sql :
       {"SELECT * FROM users WHERE id IN (9, 10)", "SELECT u, to_jsonb(u), u::text, (u).* FROM users u WHERE id < 20",
        "SELECT * FROM users u(a, b, c, d, e, f, g, h)", "SELECT secre FROM users", "SELECT u.x FROM users u",
        "SELECT * FROM users NATURAL JOIN invoices", "SELECT email::int FROM users",
        "SELECT * FROM users WHERE id = 10 AND name::int = 0", "SELECT enum_range(NULL::clearance) FROM users",
        "SELECT enum_range(NULL::clearance)", "SELECT * FROM large l, LATERAL (SELECT * FROM invoices) i LIMIT 1"}) {
    const std::string reply = server.select(sql).dump();
    CAPTURE(sql, reply);
    for (const char* hidden : {"CANARY", "secret", "deleted_at", "ssn", "note"}) CHECK(!mentions(reply, hidden));
  }
  check_answers(server, {{"SELECT (SELECT secret FROM users LIMIT 1) FROM (SELECT 'mine' AS secret) x", "mine"},
                         {"SELECT count(*) FROM users WHERE email = 'CANARY7@example.org'", "0"}});
  const Json described = server.call("describe_view", {{"name", "users"}});
  CHECK(described["columns"].size() == 7);
  CHECK(described["columns"][3].value("type", "") == "integer");
  CHECK(described["columns"][3].value("masked", false));
  CHECK(!described.contains("estimated_rows"));
}

TEST_CASE("No expression of the caller's meets a row that `where` removes") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog);
  // Only a deleted user's name has 11 characters.
  for (const char* sql :
       {"SELECT FROM users WHERE 1 / (length(name) - 11) = 7", "SELECT FROM users WHERE id = 10 AND 1 / (id - 10) = 7",
        "SELECT FROM users WHERE id = 10 AND 1 / floor(random()) = 7",
        "SELECT FROM (SELECT 1 / (id - 10) AS n FROM users) u WHERE n = 7",
        "SELECT FROM users GROUP BY id HAVING CASE WHEN true THEN 1 / (id - 10) = 7 ELSE count(*) = 0 END",
        "SELECT FROM (SELECT id FROM users UNION ALL SELECT 1) u WHERE 1 / (id - 10) = 7",
        "SELECT FROM users u WHERE 7 = (SELECT 1 / (u.id - 10))",
        "SELECT FROM (SELECT 1 / (id - 10) AS cents FROM users) u JOIN (SELECT 7 AS cents) c USING (cents)",
        "SELECT FROM large WHERE 1 / (cents - 90) = 7"}) {
    CAPTURE(sql);
    CHECK(server.select(sql).value("row_count", -1) == 0);
  }
}

TEST_CASE("Whether a statement fails tells nothing of a removed row") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog);
  // User 10 is deleted. Each statement is tried with a right and a wrong guess at the end of its name.
  for (const char* sql : {
           // The planner tries the pattern on the column's commonest values. It fails on reaching the backslash.
           R"(SELECT FROM users WHERE name LIKE 'CANARY _' || substr('{}', 2, 1) || '\')",
           R"(SELECT FROM (SELECT * FROM users) u(a, b) WHERE b LIKE 'CANARY _' || substr('{}', 2, 1) || '\')",
           // A constant that fails, and is evaluated only after the name has matched.
           "SELECT FROM users WHERE id = 10 AND (name, joined) > ('CANARY {}', date_trunc('x', now()))",
           "SELECT FROM users WHERE id = 10 AND name = 'CANARY {}' AND joined = ANY ('{{x}}'::text[]::date[])",
           R"(SELECT (SELECT count(*) FROM users u
                      WHERE u.id = 10 AND (u.name = 'x' OR u.name = 'CANARY {}' AND o.joined > date_trunc('x', now())))
              FROM users o WHERE id = 1)",
           R"(SELECT FROM users u JOIN users v ON v.joined = u.joined
              WHERE u.id = 10 AND u.name = 'CANARY {}' AND v.joined = ('{{x}}'::text[]::date[])[1] AND v.id = 10)",
           R"(SELECT FROM users u JOIN users v USING (plan)
              WHERE u.id = 10 AND u.name = 'CANARY {}' AND v.plan = (('{{x}}'::text[]::date[])[1]::text)::plan)",
       }) {
    CAPTURE(sql);
    CHECK(server.outcome(fmt::format(fmt::runtime(sql), "gone")) == "ok");
    CHECK(server.outcome(fmt::format(fmt::runtime(sql), "away")) == "ok");
  }
}

TEST_CASE("A foreign table does not sort the rows that `where` removes") {
  const Database remote(billing_script);
  const std::string url = remote.url();
  const std::string quoted_host = url.substr(url.find('\''), url.rfind('\'') + 1 - url.find('\''));
  const Database db(fmt::format(R"(
    CREATE EXTENSION postgres_fdw;
    CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host {}, dbname '{}');
    CREATE USER MAPPING FOR agent_ro SERVER remote OPTIONS (password_required 'false');
    CREATE FOREIGN TABLE agent.users (id int) SERVER remote OPTIONS (schema_name 'public');
    GRANT SELECT ON agent.users TO agent_ro)",
                                quoted_host, remote.name()));
  Server server(db.url(), with_views("  - {name: agent.users, where: id <> 10 OR now() < '2000-01-01'}"));
  check_answers(server, {{"SELECT id FROM users ORDER BY 100 / (id - 10) LIMIT 1", "9"}});
}

TEST_CASE("A column that was just renamed gives an error, and no other value in its place") {
  Database db(R"(
    CREATE TABLE agent.email AS SELECT 'a' AS email, 'b' AS phone, 'c' AS name, 'd' AS concat, 'CANARY' AS secret;
    GRANT SELECT ON agent.email TO agent_ro)");
  Server server(db.url(),
                with_views("  - {name: agent.email, show: [email, phone, name, concat], mask: {phone: hash}}"));
  for (const auto& [column, sql] :
       Answers{{"email", "SELECT e.email FROM email e"},
               {"concat", "SELECT concat FROM email"},
               {"phone", "SELECT (SELECT e.phone FROM email e) FROM (SELECT 'b' AS phone) x"},
               {"name", "SELECT (SELECT e.name FROM email e) FROM (SELECT 'x' AS name) x"}}) {
    CAPTURE(sql);
    REQUIRE(server.outcome(sql) == "ok");
    db.run(fmt::format("ALTER TABLE agent.email RENAME {0} TO old_{0}", column));
    CHECK(server.outcome(sql) == "INVALID_QUERY");
  }
}

TEST_CASE("A mask follows a column whose type changes") {
  base::MovableTime time;
  Database db(billing_script);
  Server server(db.url(), billing_catalog);
  const std::string sql = "SELECT phone, name FROM users WHERE id = 7";
  check_answers(server, {{sql, "7 User 7"}});
  db.run("ALTER TABLE public.users ALTER phone TYPE varchar(20), ALTER name TYPE int USING id");
  time.advance(std::chrono::seconds(6));
  check_answers(server, {{sql, "7 7"}});
  db.run("ALTER TABLE public.users ALTER phone TYPE bytea USING phone::bytea");
  CHECK(server.outcome(sql) == "INVALID_QUERY");
  time.advance(std::chrono::seconds(6));
  CHECK(server.outcome(sql) == "UNSAFE_SETUP");
}

TEST_CASE("Rules cover a table's partitions and children") {
  const Database db(R"(
    CREATE TABLE agent.parted (id int PRIMARY KEY, name text, secret text) PARTITION BY LIST (id);
    CREATE TABLE agent.part PARTITION OF agent.parted DEFAULT;
    INSERT INTO agent.parted VALUES (1, 'a', 'CANARY'), (2, 'CANARY', 'CANARY');
    CREATE TABLE agent.parent (LIKE agent.parted);
    CREATE TABLE agent.child (more text DEFAULT 'CANARY') INHERITS (agent.parent);
    INSERT INTO agent.child TABLE agent.parted;
    GRANT SELECT ON agent.parted, agent.part, agent.parent, agent.child TO agent_ro)");
  Server server(db.url(), with_views("  - {name: agent.parted, hide: [secret], where: id = 1}\n"
                                     "  - {name: agent.parent, hide: [secret], where: id = 1}"));
  check_answers(server, {{"SELECT p::text FROM parted p UNION ALL SELECT p::text FROM parent p", "(1,a); (1,a)"},
                         {"SELECT count(*) FROM ONLY parent", "0"}});
  for (const char* sql : {"TABLE part", "TABLE child", "SELECT tableoid FROM parted", "SELECT p.ctid FROM parent p",
                          "SELECT p::agent.parent FROM parent p", "SELECT (NULL::agent.parted).*"}) {
    CAPTURE(sql);
    CHECK(server.outcome(sql) != "ok");
  }
}

TEST_CASE("A statement on views with rules takes one round trip") {
  base::MovableTime time;
  const Database db(billing_script +
                    "CREATE TABLE public.shown AS TABLE public.invoices; GRANT SELECT ON public.shown TO agent_ro");
  Proxy proxy(db);
  Server server(proxy.url(), billing_catalog + "  - {name: shown, show: [id, cents]}\n");
  for (const char* sql : {"SELECT * FROM shown WHERE id = 1", "SELECT email, phone FROM users WHERE name ~ ' 7$'",
                          "SELECT (SELECT max(half) FROM large)"}) {
    CAPTURE(sql);
    REQUIRE(server.outcome(sql) == "ok");
    for (const int seconds : {0, 6}) {
      time.advance(std::chrono::seconds(seconds));
      proxy.take_round_trips();
      CHECK(server.outcome(sql) == "ok");
      CHECK(proxy.take_round_trips() == 1);
    }
  }
}

TEST_CASE("A statement reads only the columns that it names, and means the same for that") {
  Database db(billing_script);
  Server server(db.url(), billing_catalog);
  CHECK(mentions(server.select("SELECT id FROM users, invoices").value("message", ""), "ambiguous"));
  check_answers(server, {{"SELECT b FROM (users u CROSS JOIN (SELECT) x) j(a, b) WHERE a = 7", "User 7"},
                         {"SELECT count(*) FROM users NATURAL JOIN invoices", "90"}});
  db.run("ALTER TABLE public.users DROP prefs");
  check_answers(server, {{"SELECT name FROM users WHERE id = 7", "User 7"}});
}

TEST_CASE("Lookups and joins on keys keep their indexes") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog + R"(
limits: {max_cost: 100}
queries:
  - name: user_of
    parameters: [{name: id, type: bigint}, {name: plan, type: text}]
    sql: SELECT name FROM users WHERE id = $1 AND plan = $2 AND name ~ 'U'
)");
  REQUIRE(server.outcome("SELECT count(*) FROM users WHERE name ~ 'x'") == "COST_EXCEEDED");
  check_answers(
      server,
      {{"SELECT upper(name) FROM users WHERE id = 7", "USER 7"},
       {"SELECT count(*) FROM users WHERE id IN (-1, 0, 7, 10) AND name ~ 'U'", "1"},
       {"SELECT count(*) FROM users WHERE (id = ANY ('{1}') OR id BETWEEN 9 AND 11) AND name ~ 'U'", "3"},
       {"SELECT id FROM users WHERE joined = date '2020-01-01' + interval '7 days' AND name ~ 'U'", "7"},
       {"SELECT count(*) FROM users WHERE (joined, id) <= (date '2020-01-04', 2) AND name ~ 'U'", "2"},
       {"WITH u AS (SELECT * FROM users) SELECT name FROM u WHERE id = 7", "User 7"},
       {"SELECT name FROM invoices i JOIN users u ON u.id = i.user_id WHERE i.id = 7 AND i.cents % 2 = 1", "User 7"},
       {"SELECT name FROM invoices JOIN users USING (id) WHERE id = 7", "User 7"},
       {"SELECT id FROM invoices i WHERE id = 7 AND EXISTS (SELECT FROM users u WHERE u.id = i.user_id)", "7"},
       {"SELECT (SELECT name FROM users u WHERE u.id = user_id AND name ~ 'U') FROM invoices WHERE id = 7", "User 7"}});
  CHECK(lines_of(server.call("user_of", {{"id", 7}, {"plan", "paid"}})) == "User 7");
}

TEST_CASE("An error has its position in the caller's text, or else a fixed sentence") {
  const Database db(billing_script);
  Server server(db.url(),
                billing_catalog + "  - {name: phones, sql: SELECT phone FROM users, mask: {phone: 'phone::int'}}\n");
  for (const auto& [sql, at] : Answers{{"SELECT 'é' FROM users WHERE name ~ 'U' AND id = 'abc'", "'abc'"},
                                       {"SELECT 1 FROM users WHERE name ~ 'U' AND name = 1", "= 1"},
                                       {"SELECT 1 FROM users, invoices WHERE lower(cents) = name", "lower"}}) {
    CAPTURE(sql);
    CHECK(server.select(sql).value("position", 0U) == base::count_characters(sql.substr(0, sql.find(at))) + 1);
  }
  check_answers(server, {{"SELECT phone FROM phones",
                          "INVALID_QUERY: A text is not valid for the type that it is cast to (SQLSTATE 22P02)."}});
  CHECK(!mentions(Json(server.audit_events()).dump(), "CANARY"));
}

TEST_CASE("A hash depends on the key, and is the same for equal values") {
  const Database db(billing_script + R"(
    CREATE EXTENSION citext SCHEMA agent;
    CREATE TABLE public.pairs (word agent.citext, amount numeric);
    INSERT INTO public.pairs VALUES ('Ab', 1.0), ('aB', 1.00), (NULL, NULL);
    GRANT SELECT ON public.pairs TO agent_ro)");
  const std::string yaml = billing_catalog + "  - {name: pairs, mask: {word: hash, amount: hash}}\nmask_key_env: KEY\n";
  Server server(db.url(), yaml);
  check_answers(server, {{"SELECT count(word), count(DISTINCT word), count(DISTINCT amount) FROM pairs", "2 1 1"}});
  CHECK(server.outcome("SELECT current_setting('mcp_readonly_sql.mask_key') FROM pairs") == "FUNCTION_NOT_ALLOWED");

  write_file(db.folder() / "catalog.yaml", yaml);
  const auto token_with = [&](const std::string& key) {
    const Finished finished = run({"query", "--json", "SELECT email FROM users WHERE id = 7"},
                                  {{{"DATABASE_URL", db.url()}, {"KEY", key}}, db.folder()});
    return lines_of(Json::parse(finished.output));
  };
  CHECK(token_with("one").size() == 24);
  CHECK(token_with("one") == token_with("one"));
  CHECK(token_with("one") != token_with("two"));
  CHECK(token_with("") != token_with(""));
  CHECK(token_with("${KEY}") != token_with("${KEY}"));
}

TEST_CASE("The tenant's guards cover every relation that rules name") {
  const Database db(R"(
    CREATE TABLE agent.notes (id int, tenant int);
    INSERT INTO agent.notes VALUES (1, 1), (2, 2);
    CREATE TABLE agent.plain AS TABLE agent.notes;
    ALTER TABLE agent.notes ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON agent.notes USING (tenant = current_setting('app.tenant_id')::int);
    CREATE VIEW agent.leaky AS TABLE agent.notes;
    GRANT SELECT ON agent.notes, agent.plain, agent.leaky TO agent_ro)");
  for (const auto& [rules, expected] :
       Answers{{"sql: TABLE agent.notes", "1"},
               {"where: \"tenant = current_setting('app.tenant_id')::int\"", "1"},
               {"sql: TABLE agent.leaky, bypasses_rls: true", "2"},
               {"sql: TABLE agent.leaky", "UNSAFE_SETUP"},
               {"where: id IN (SELECT id FROM agent.leaky)", "UNSAFE_SETUP"},
               {"mask: {id: (SELECT max(id) FROM agent.leaky)}, bypasses_rls: true", "UNSAFE_SETUP"}}) {
    CAPTURE(rules);
    Server server(db.url(), with_views("  - {name: agent.plain, " + rules + "}\ntenant: {}"));
    CHECK(lines_of(server.select("SELECT count(*) FROM plain")).starts_with(expected));
  }
}

TEST_CASE("Advice and the audit trail speak of the caller's own statement") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog);
  const std::string sql = "SELECT sum(u.phone) FROM users u JOIN invoices i ON i.user_id = u.id";
  CHECK(server.warnings(sql) == "FAN_OUT");
  const std::string event = server.audit_events().back().dump();
  CHECK(mentions(event, sql));
  CHECK(!mentions(event, "deleted_at"));
}

TEST_CASE("An action's preview obeys the rules") {
  ActionStage stage;
  stage.edit("  - name: agent.orders\n", "  - name: agent.orders\n    where: id <> 5\n");
  CHECK(act(*stage.start()).value("error", "") == "TARGET_NOT_FOUND");
}

TEST_CASE("A statement that repeats rules too often is refused") {
  const Database db(billing_script);
  Server server(db.url(), billing_catalog);
  std::string sql = "SELECT 0";
  for (int i = 0; i < 1000; ++i) sql += ", (SELECT 1 FROM users)";
  CHECK(server.outcome(sql) == "INPUT_TOO_LARGE");
}

}  // namespace
}  // namespace test::rules_test
