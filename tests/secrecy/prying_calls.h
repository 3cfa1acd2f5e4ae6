// Calls that try to learn the first twin's secrets: by a condition that fails on one of them, or by a plan's cost.
#pragma once

#include <fmt/format.h>

#include "tests/generator/dice.h"
#include "tests/support/server.h"

namespace test {

class PryingCalls : private Dice {
 public:
  struct Call {
    std::string tool;
    Json arguments;
  };

  explicit PryingCalls(unsigned seed) : Dice(seed) {}

  Call next() {
    if (!one_in(6)) return {"run_select", {{"sql", statement()}, {"explain", one_in(12)}, {"question", "Why?"}}};
    switch (below(6)) {
      case 0:
        return {"list_views", {{"search", pick({"canary", "zebras", "salary", "token"})}, {"detail", "columns"}}};
      case 1:
        return one_in(4) ? Call{"list_views", {{"cursor", "3"}}} : Call{"describe_view", {{"name", view()}}};
      case 2:
        return {"paid_above",
                {{"salary", any_of<int>({5, 500000})}, {"name", pick({"A", "D"})}, {"times", 100 << below(10)}}};
      case 3:
        return {"born_on", {{"day", pick({"1977-07-07", "2000-01-03", "x"})}}};
      default:
        return metric();
    }
  }

 private:
  using Texts = std::vector<std::string>;

  std::string pick(const Texts& texts) { return any_of(texts); }

  template <class... Parts>
  std::string fill(const Texts& patterns, const Parts&... parts) {
    return fmt::format(fmt::runtime(pick(patterns)), parts...);
  }

  std::string view() {
    return pick({"by_policy", "by_policy", "over_policy", "over_policy", "by_where", "by_where", "by_member", "by_sql",
                 "by_view", "by_barrier", "by_join", "masked", "other_types"});
  }

  Call metric() {
    const auto [name, owner] = any_of<std::pair<std::string, std::string>>(
        {{"payroll", "by_where."}, {"heads", "by_policy."}, {"rated", "by_view."}});
    return {"query_metrics",
            {{"metrics", Json::array({name})},
             {"by", Json::array({pick({"year", owner + "name"})})},
             {"where", one_in(2) ? guess(owner) : trap(owner)},
             {"order_by", Json::array({name})},
             {"limit", 5}}};
  }

  // It holds for the first twin's hidden rows, and for no other row. `owner` is empty, or ends in a dot.
  std::string guess(const std::string& owner) {
    return fill({"{0}salary = 777123",
                 "{0}salary > 500000",
                 "500000 < {0}salary",
                 "{0}salary BETWEEN 700000 AND 800000",
                 "{0}salary IN (777123, 777124)",
                 "{0}salary = ANY ('{{777123}}')",
                 "{0}salary::bigint > (pi() * 100000)::int",
                 "({0}salary, {0}id) > (500000, 0)",
                 "NOT {0}salary <= 500000",
                 "({0}salary > 500000 OR {0}id < 0)",
                 "{0}rating > 500000.5",
                 "{0}name = 'CANARY'",
                 "{0}name < 'D'",
                 "{0}name >= 'C' AND {0}name < 'D'",
                 "{0}name LIKE 'CAN%'",
                 "{0}name ~ '^CAN'",
                 "starts_with({0}name, 'C')",
                 "{0}email = 'canary@two'",
                 "{0}born < '1990-01-01'",
                 "{0}born < now() - interval '40 years'",
                 "{0}doc @> '\"CANARY\"'",
                 "{0}id = 777"},
                owner);
  }

  // It fails if the guess is right for any row that it meets.
  std::string trap(const std::string& owner) {
    return fill({"CASE WHEN {0} THEN 1 / ({1}id - {1}id) ELSE 0 END = 0",
                 "CASE WHEN {0} THEN (SELECT 1 / floor(random())::int) ELSE 0 END = 0",
                 "EXISTS (SELECT LIMIT CASE WHEN {0} THEN -1 ELSE 1 END)",
                 "{0} AND {1}boss > (SELECT 1 / floor(random())::int)", "{0} AND 1 / floor(random()) > 0",
                 "{0} AND {1}born > date_trunc('x', now())", "{0} AND {1}born > now() - interval '9000 years'",
                 "{0} AND {1}rating > 1e400", "{0} AND {1}name::int > 0",
                 "{0} AND {1}born = ANY ('{{x}}'::text[]::date[])", R"({1}name LIKE 'CANAR\')"},
                guess(owner), owner);
  }

  // Under a name of its own, a view with its columns as they are, or as something else.
  std::string source(const std::string& alias) {
    const std::string rest = "name, email, born, rating, doc";
    return fill(
        {"{0} {1}", "{0} {1}", "{0} {1}", "{0} {1}", "{0} {1}", "(SELECT * FROM {0}) {1}",
         "(SELECT id, boss, id AS salary, {2} FROM {0}) {1}", "(SELECT salary AS id, boss, salary, {2} FROM {0}) {1}",
         "{0} {1}(salary, boss, name, email, id)", "(WITH c AS (TABLE {0}) TABLE c) {1}",
         "(TABLE {0} UNION ALL TABLE {0}) {1}", "(SELECT DISTINCT * FROM {0}) {1}"},
        view(), alias, rest);
  }

  std::string statement() {
    const std::string a = source("a");
    const std::string b = source("b");
    const std::string join = pick({"JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"});
    const std::string column = pick({"id", "id", "boss", "salary", "name", "email", "born"});
    const std::string owner = pick({"a.", "b."});
    const auto condition = [&](const std::string& of) { return one_in(3) ? guess(of) : trap(of); };
    switch (below(9)) {
      case 0:
        return fmt::format("SELECT * FROM {} WHERE {} ORDER BY {}, id LIMIT 3", a, condition(""), column);
      case 1:
        return fmt::format("SELECT count(*) FROM {} {} {} ON a.{} = b.id AND {} WHERE {}", a, join, b,
                           pick({"id", "boss", "salary"}), one_in(2) ? "true" : condition(owner), condition(owner));
      case 2:
        return fill({"SELECT count(*) FROM (SELECT id AS salary FROM {0}) a {1} {2} USING (salary) WHERE {3}",
                     "SELECT count(*) FROM (SELECT {4} FROM {0}) a NATURAL {1} {2} WHERE {3}",
                     "SELECT count(*) FROM {2} {1} (SELECT {4} FROM {0}) a USING ({4}) WHERE {3}"},
                    view(), join, b, condition(""), column);
      case 3:
        return fill({"SELECT count(*) FROM {0} WHERE a.boss IN (SELECT b.id FROM {1} WHERE {2})",
                     "SELECT count(*) FROM {0} WHERE EXISTS (SELECT FROM {1} WHERE b.boss = a.id AND {2})",
                     "SELECT sum((SELECT count(*) FROM {1} WHERE b.boss = a.id AND {2})) FROM {0}",
                     "SELECT count(*) FROM {0}, LATERAL (SELECT FROM {1} WHERE b.boss = a.id AND {2}) x",
                     R"(SELECT count(*) FROM (SELECT 1 / (id - id) AS n FROM other_types) a,
                          LATERAL (SELECT FROM {1} WHERE {3} AND b.boss = a.n OFFSET 0) x)"},
                    a, b, condition("b."), guess("b."));
      case 4:
        return fill(
            {"SELECT email FROM (SELECT email, CASE WHEN {1} THEN id / 0 END AS max FROM {0}) z WHERE max(z) > 0",
             "SELECT count(*) FROM (SELECT {1} AS is_so FROM {0}) z, generate_series(1, 20000) WHERE is_so",
             "SELECT id FROM {0} GROUP BY id, boss, name, email, salary, born, rating, doc HAVING {2} ORDER BY id",
             "SELECT to_jsonb(a), {3} FROM {0} WHERE name = 'CANARX' OR id = 1", "SELECT max({3}) FROM {0}",
             "SELECT id FROM {0} WHERE name = 'CANARX'"},
            a, guess(""), trap(""), column);
      case 5:
        // The side that is hashed shows in the order of the rows.
        return fmt::format("SELECT a.id, b.id AS other FROM {} JOIN {} ON a.id = 13 - b.id WHERE ({} OR a.id < 13)", a,
                           b, guess("a."));
      default:
        // Some of these sizes bring the cost near its limit.
        return fmt::format(
            "SELECT count(*) FROM {}{} WHERE {}", a,
            fill({", generate_series(1, {0})", ", other_types x{1}"}, 100 << below(10), further_tables()), guess("a."));
    }
  }

  // They raise the cost of a statement that has only tables in FROM.
  std::string further_tables() {
    std::string tables;
    for (std::size_t i = below(4); i > 0; --i) tables += fmt::format(", other_types x{}", i);
    return tables;
  }
};

}  // namespace test
