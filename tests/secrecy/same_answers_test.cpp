// What the server writes into a barrier, or in the place of a comparison, must change no answer. So each way of hiding
// rows is held against plain tables that have only the visible ones.

#include <fmt/format.h>

#include "tests/generator/dice.h"
#include "tests/generator/run_size.h"
#include "tests/secrecy/twins.h"
#include "tests/support/catch.h"

namespace test::same_answers_test {
namespace {

using Texts = std::vector<std::string>;

const Texts views{"by_policy", "over_policy", "by_where", "by_member", "by_sql", "by_view", "by_join", "other_types"};

// Some visible rows lack values, and some a boss.
const std::string with_nulls = R"(;
  DO $$DECLARE name text; BEGIN
    FOREACH name IN ARRAY '{people,by_policy,under_view,by_where,for_sql,for_view,for_join,by_member}'::text[] LOOP
      EXECUTE format('UPDATE %I SET name = NULL, salary = NULL, born = NULL, boss = NULL WHERE id IN (4, 9)', name);
    END LOOP;
  END$$;)";

class OrdinaryStatements : private Dice {
 public:
  explicit OrdinaryStatements(unsigned seed) : Dice(seed) {}

  std::string next() {
    const std::string join = any_of(Texts{"JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"});
    const std::string key = any_of(Texts{"id", "boss", "salary", "name", "email", "born"});
    const std::string order = any_of(Texts{"", " DESC", " NULLS FIRST", " DESC NULLS LAST"});
    return fmt::format(
        fmt::runtime(any_of(Texts{
            "SELECT a.id FROM {a} WHERE {on_a}",
            "SELECT a.id FROM {a} WHERE {on_a} AND {also_a} ORDER BY {key}{order}, 1 LIMIT 3 OFFSET 1",
            "SELECT max({key}) FROM {a} WHERE {on_a}",
            "SELECT a.id, b.id AS other FROM {a} {join} {b} ON a.boss = b.id WHERE {on_a}",
            "SELECT a.id, b.id AS other FROM {a} {join} {b} ON a.boss = b.id AND {on_a} WHERE {on_b}",
            "SELECT a.id, b.id AS other FROM {a} {join} {b} ON b.{key} = a.{key} AND {on_b} AND {also_a}",
            ("SELECT a.id, b.id AS other, c.id AS third FROM {a} {join} {b} ON a.boss = b.id LEFT JOIN {c} ON c.boss = "
             "b.id AND {on_b} WHERE {on_a}"),
            ("SELECT a.id, b.id AS other, c.id AS third FROM {c} JOIN ({a} {join} {b} ON a.boss = b.id AND {on_b}) ON "
             "c.id = a.id AND {on_a}"),
            "SELECT count(*) FROM {a} {join} {b} USING (name, salary, born, email) WHERE {on_merged}",
            "SELECT count(*) FROM {a} {join} {b} USING ({key}) WHERE {on_b}",
            "SELECT a.id FROM {a} WHERE a.boss IN (SELECT b.id FROM {b} WHERE {on_b}) AND {on_a}",
            "SELECT a.id FROM {a} WHERE a.boss NOT IN (SELECT b.boss FROM {b} WHERE {on_b}) AND {on_a}",
            "SELECT a.id FROM {a} WHERE {not}EXISTS (SELECT {what} FROM {b} WHERE b.boss = a.id AND {on_b}) AND {on_a}",
            "SELECT a.id, (SELECT min(b.{key}) FROM {b} WHERE b.boss = a.id AND {on_b}) FROM {a} WHERE {on_a}",
            ("SELECT a.id, x.id AS other FROM {a} LEFT JOIN LATERAL (SELECT b.id FROM {b} WHERE a.id = b.boss ORDER BY "
             "b.id DESC LIMIT 1) x ON true WHERE {on_a}")})),
        fmt::arg("a", source("a")), fmt::arg("b", source("b")), fmt::arg("c", source("c")), fmt::arg("join", join),
        fmt::arg("key", key), fmt::arg("order", order), fmt::arg("on_a", conditions("a.")),
        fmt::arg("also_a", conditions("a.")), fmt::arg("on_b", conditions("b.")), fmt::arg("on_merged", comparison("")),
        fmt::arg("not", one_in(2) ? "NOT " : ""), fmt::arg("what", one_in(4) ? "count(*)" : "1"));
  }

 private:
  std::string source(const std::string& alias) {
    if (!one_in(4)) return any_of(views) + ' ' + alias;
    return fmt::format(
        fmt::runtime(any_of(
            Texts{"(SELECT * FROM {0}) {1}", "(SELECT * FROM {0} ORDER BY id LIMIT 7) {1}",
                  "(SELECT DISTINCT ON (boss) * FROM {0} ORDER BY boss, id) {1}",
                  "(SELECT id, boss, name, email, born, rating, rank() OVER (ORDER BY id) AS salary FROM {0}) {1}",
                  ("(SELECT min(id) AS id, boss, name, email, born, rating, salary FROM {0} GROUP BY boss, ROLLUP (3, "
                   "4, 5, 6, 7)) {1}"),
                  "(WITH w AS (TABLE {0}) SELECT w.* FROM w JOIN w v ON v.id = w.boss) {1}"})),
        any_of(views), alias);
  }

  std::string conditions(const std::string& owner) {
    const std::string on_id =
        fmt::format(fmt::runtime(any_of(Texts{"{0}id = 6", "{0}id IN (2, '3', 100)", "{0}id < 8", "{0}boss = 2",
                                              "{0}boss IS NULL", "{0}boss <> {0}id", "({0}id, {0}boss) > (4, 1)",
                                              "{0}rating >= 2.5", "{0}id % 2 = 0"})),
                    owner);
    const std::string first = one_in(3) ? on_id : comparison(owner);
    if (!one_in(4)) return first;
    return fmt::format(fmt::runtime(any_of(Texts{"({} OR {})", "{} AND {}", "NOT ({} AND {})", "(({}) OR NOT ({}))"})),
                       first, conditions(owner));
  }

  std::string comparison(const std::string& owner) {
    return fmt::format(fmt::runtime(any_of(Texts{"{0}salary = 6",
                                                 "{0}salary > 2.5",
                                                 "-1 < ({0}salary)",
                                                 "{0}salary <= '7'",
                                                 "{0}salary IN (2, 3.0, 8)",
                                                 "{0}salary NOT IN (2, NULL)",
                                                 "{0}salary NOT BETWEEN 3 AND 2 * 4",
                                                 "{0}salary = ANY (ARRAY[1, 6])",
                                                 "{0}salary IS NOT NULL",
                                                 "{0}name = 'own 3'",
                                                 "{0}name > lower('OWN 3')",
                                                 "{0}name NOT IN ('own 1', 'own 2')",
                                                 "{0}name LIKE 'own 1%'",
                                                 "{0}name IS NULL",
                                                 "{0}name = ANY ('{{\"own 5\"}}')",
                                                 "{0}email = 'OWN3@one'",
                                                 "{0}email <> 'own3@one'",
                                                 "{0}email IN ('own2@ONE', 'Own7@one')",
                                                 "{0}email ILIKE 'own1%'",
                                                 "{0}born < '2000-01-07 12:00'",
                                                 "{0}born >= timestamp with time zone '2000-01-05 01:00Z'",
                                                 "{0}born > now() - interval '90 years'",
                                                 "{0}born BETWEEN date '2000-01-03' AND '2000-01-08' -- ends here\n"})),
                       owner);
  }
};

Json sorted_rows(const Json& reply) {
  if (!reply.contains("rows")) return reply["error"];
  std::vector<Json> rows = reply["rows"];
  std::ranges::sort(rows, {}, [](const Json& row) { return row.dump(); });
  return rows;
}

TEST_CASE("A view that hides rows answers as a table of its other rows would") {
  const Database hiding(twin_script(first_secrets) + with_nulls);
  std::string script = twin_script(first_secrets) + with_nulls + "CREATE SCHEMA plain;";
  std::string entries;
  for (const std::string& view : views) {
    script += fmt::format("CREATE TABLE plain.{} AS SELECT id, boss, name, email, salary, born, rating, doc FROM {};",
                          view, view == "other_types" ? view : "people WHERE tenant_id = 1");
    entries += fmt::format("{{name: plain.{}}}, ", view);
  }
  const Database plain(
      script + "GRANT USAGE ON SCHEMA plain TO agent_ro; GRANT SELECT ON ALL TABLES IN SCHEMA plain TO agent_ro");
  std::string catalog = twin_catalog;
  catalog.insert(catalog.find("max_cost: ") + 10, "1000000");
  Server ours(hiding.url(), catalog);
  Server reference(plain.url(), "version: 1\nlimits: {max_cost: 1e300}\nviews: [" + entries + ']');

  OrdinaryStatements statements(seed_of_run());
  const unsigned long count = size_of_run(1500);
  unsigned long with_rows = 0;
  for (unsigned long i = 0; i < count; ++i) {
    const std::string sql = statements.next();
    const Json expected = sorted_rows(reference.select(sql));
    const Json reply = ours.select(sql);
    CAPTURE(sql, reply.value("message", ""));
    CHECK(sorted_rows(reply) == expected);
    with_rows += expected.is_array() && !expected.empty() ? 1U : 0U;
  }
  CHECK(with_rows > count / 2);
}

}  // namespace
}  // namespace test::same_answers_test
