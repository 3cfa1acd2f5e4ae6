// Holds the rewrite against real security_barrier views with the same rules, on made-up statements. All that the rules
// keep back has CANARY in it, or makes an expression fail.
// DIFFERENTIAL_SEED and DIFFERENTIAL_COUNT choose another or a longer run, and print its figures.

#include <fmt/core.h>

#include <iostream>
#include <map>

#include "tests/generator/run_size.h"
#include "tests/generator/sql_tokens.h"
#include "tests/generator/statement_generator.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::barrier_views_test {
namespace {

using Tally = std::map<std::string, unsigned long>;

// The generator's relations gain hidden columns, under names that it likes, and rows to be removed.
const std::string kept_back = std::string(StatementGenerator::script) + R"sql(;
  ALTER TABLE agent.items ADD name text DEFAULT 'CANARY', ADD b text DEFAULT 'CANARY', ADD gone int DEFAULT 0;
  ALTER TABLE agent.notes ADD value text DEFAULT 'CANARY', ADD b text DEFAULT 'CANARY', ADD PRIMARY KEY (position);
  UPDATE agent.notes SET text = text || ' CANARY';
  INSERT INTO agent.notes VALUES (3, 2, 'z', 'tea CANARY', '2020-01-03'), (4, NULL, 'x', NULL, NULL);
  INSERT INTO agent.notes VALUES
    (13, 13, 'CANARY', 'CANARY', 'infinity', 'gone'), (0, 0, 'CANARY', 'CANARY', NULL, 'gone');
  INSERT INTO agent.items (a, one, many, gone) VALUES (13, '(13,CANARY)', '{"(0,CANARY)"}', 1), (0, NULL, NULL, 1);
  CREATE INDEX ON agent.items (a); CREATE INDEX ON agent.notes (a);)sql";

// Each `where` is costly, so that PostgreSQL would sooner run a caller's conditions.
const std::string with_rules = R"yaml(
version: 1
limits: {max_cost: 1e300, max_rows: 10000, max_cell_chars: 100000}
views:
  - {name: agent.items, show: [a, one, many], where: gone + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 = 9}
  - name: agent.words
    sql: SELECT a, 'Ab'::extensions.citext AS b FROM items WHERE gone + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 = 9
  - name: agent.notes
    hide: [value, b]
    mask: {text: "left(text, 3)"}
    where: lower(upper(lower(upper(lower(upper(lower(upper(value)))))))) <> 'gone'
allow: {types: [extensions.citext]}
)yaml";

const std::string barrier_views = kept_back + R"sql(
  CREATE SCHEMA raw;
  DROP VIEW agent.words;
  ALTER TABLE agent.items SET SCHEMA raw;
  ALTER TABLE agent.notes SET SCHEMA raw;
  CREATE VIEW agent.items WITH (security_barrier) AS SELECT a, one, many FROM raw.items WHERE gone = 0;
  CREATE VIEW agent.words WITH (security_barrier) AS SELECT a, 'Ab'::extensions.citext AS b FROM raw.items WHERE gone = 0;
  CREATE VIEW agent.notes WITH (security_barrier) AS
    SELECT position, a, name, left(text, 3) AS text, date FROM raw.notes WHERE value <> 'gone';
  GRANT SELECT ON ALL TABLES IN SCHEMA agent TO agent_ro)sql";

// Only PostgreSQL's own barrier stands around these.
const std::string without_rules = R"yaml(
version: 1
limits: {max_cost: 1e300, max_rows: 10000, max_cell_chars: 100000}
views: [{name: agent.items, barrier: false}, {name: agent.words, barrier: false}, {name: agent.notes, barrier: false}]
allow: {types: [extensions.citext]}
)yaml";

// Joins and conditions of every kind around the barrier. A condition with 13 in it fails on a removed row.
class ConditionGenerator : private Dice {
 public:
  explicit ConditionGenerator(unsigned seed) : Dice(seed) {}

  std::string next() {
    names_ = 0;
    std::vector<std::string> columns;
    const std::string from = joined(columns, 2);
    std::string list;
    for (const std::string& column : columns) list += (list.empty() ? "" : ", ") + column;
    return fmt::format("SELECT {} FROM {} WHERE {}", list, from, conditions(columns, 1));
  }

 private:
  std::string joined(std::vector<std::string>& columns, int depth) {
    if (depth == 0 || one_in(3)) return source(columns);
    std::vector<std::string> own;
    const std::string left = joined(own, depth - 1);
    const std::string left_column = any_of(own);
    const std::string right = joined(own, depth - 1);
    columns.insert(columns.end(), own.begin(), own.end());
    const auto kind = any_of<std::string>({"", "", "LEFT", "RIGHT", "FULL"});
    const std::string more = one_in(2) ? "" : " AND " + conditions(own, 0);
    return fmt::format("({} {} JOIN {} ON {} = {}{})", left, kind, right, left_column, own.back(), more);
  }

  std::string source(std::vector<std::string>& columns) {
    const std::string alias = fmt::format("t{}", ++names_);
    columns.push_back(alias + ".a");
    return any_of<std::string>({"items", "items", "notes", "notes", "words", "(SELECT * FROM notes)",
                                "(SELECT position AS a FROM notes)", "(SELECT a + 0 / (a - 13) AS a FROM items)",
                                "(SELECT a FROM items GROUP BY a)",
                                "(SELECT a FROM items UNION ALL SELECT a FROM notes)"}) +
           ' ' + alias;
  }

  std::string conditions(const std::vector<std::string>& columns, int depth) {
    const std::string first = condition(columns, depth);
    return one_in(2) ? first : first + (one_in(4) ? " OR " : " AND ") + conditions(columns, depth);
  }

  std::string condition(const std::vector<std::string>& columns, int depth) {
    if (depth > 0 && one_in(5)) {
      std::vector<std::string> inner = columns;
      const std::string from = source(inner);
      const std::string body = fmt::format("FROM {} WHERE {} = {} AND {}", from, inner.back(), any_of(columns),
                                           conditions(inner, depth - 1));
      return fmt::format(fmt::runtime(any_of<std::string>({"EXISTS (SELECT {0})", "NOT EXISTS (SELECT {0})",
                                                           "0 < (SELECT count(*) {0})", "{1} IN (SELECT {2} {0})"})),
                         body, any_of(columns), inner.back());
    }
    const auto pattern = any_of<std::string>({"{0} = 1",
                                              "2 <= {0}",
                                              "{0} <> 2",
                                              "{0} > -1",
                                              "{0} IN (0, 1, 13)",
                                              "{0} NOT IN (1, 13)",
                                              "{0} BETWEEN 1 AND 13",
                                              "{0} = ANY (ARRAY[2, 13])",
                                              "{0} <> ALL ('{{}}')",
                                              "NOT {0} = ANY ('{{}}')",
                                              "{0} IS NULL",
                                              "{0} IS NOT NULL",
                                              "{0} = {1}",
                                              "1 IN ({0}, 1)",
                                              "({0}, {1}) > (1, 1)",
                                              "({0}, 1) <> (1, 2)",
                                              "coalesce({0}, 1) = 1",
                                              "1 / ({0} - 13) = 0",
                                              "1 / ({0} - 13) = 0",
                                              "{0} = {1} + 0 / ({1} - 13)",
                                              "{0} / ({0} - 13) <= {1}"});
    return fmt::format(fmt::runtime(pattern), any_of(columns), any_of(columns));
  }

  int names_ = 0;
};

class Twins {
 public:
  explicit Twins(const std::string& script = kept_back, const std::string& catalog = with_rules)
      : tables_(script), ruled_(tables_.url(), catalog) {}

  // Starts with "fault" if the two disagree in a way that they must not.
  std::string compare(const std::string& sql) {
    const std::string as_text = "SELECT concat(q) AS line FROM (" + sql + "\n) q ORDER BY 1";
    const Json ours = ruled_.select(as_text);
    const Json theirs = real_.select(as_text);
    evidence = ours.dump() + '\n' + theirs.dump();
    if (mentions(ours.dump(), "CANARY")) return "fault: a canary";
    if (ours.value("error", "") == "INTERNAL") return "fault: an internal error";
    if (ours.contains("rows") && theirs.contains("rows")) {
      return ours["rows"] == theirs["rows"] ? "equal rows" : why_rows_differ(as_text, ours, theirs);
    }
    if (ours.contains("rows")) return "only the table answers";  // As for TABLESAMPLE, or grouping by its key.
    if (!theirs.contains("rows")) return "both refuse";
    // A view's row has a named type, and a subquery's has none. Tracing one through a CTE, PostgreSQL can fail with
    // "could not find CTE" (XX000) or "record type has not been registered" (42809).
    const std::string message = ours.value("message", "");
    const bool is_lost_in_a_cte =
        (mentions(message, "XX000") || mentions(message, "42809")) && mentions(sql, "WITH") && mentions(sql, ").");
    const bool is_about_a_record =
        mentions(message, "cannot be confirmed") || mentions(message, "record") || is_lost_in_a_cte;
    return is_about_a_record ? "only the view answers, for its row type" : "fault: only the view answers";
  }

  std::string evidence;

 private:
  // Both are asked again, since a clock may have ticked between the first two answers.
  std::string why_rows_differ(const std::string& sql, const Json& ours, const Json& theirs) {
    const bool are_steady = real_.select(sql).value("rows", Json()) == theirs["rows"] &&
                            ruled_.select(sql).value("rows", Json()) == ours["rows"];
    return are_steady ? "fault: the rows differ" : "rows that vary";
  }

  Database tables_;
  Database views_{barrier_views};
  Server ruled_;
  Server real_{views_.url(), without_rules};
};

template <class Generator>
Tally compare(unsigned long count) {
  Generator generator(seed_of_run());
  Twins twins;
  Tally tally;
  for (unsigned long i = 0; i < count; ++i) {
    const std::string sql = generator.next();
    const std::string outcome = twins.compare(sql);
    ++tally[outcome];
    if (!outcome.starts_with("fault")) continue;
    const std::string shortest =
        shortened(sql, [&](const std::string& less) { return twins.compare(less) == outcome; });
    twins.compare(shortest);
    FAIL_CHECK(outcome << '\n' << shortest << '\n' << twins.evidence.substr(0, 800));
  }
  if (is_chosen_run()) {
    for (const auto& [outcome, times] : tally) std::cout << times << ' ' << outcome << '\n';
  }
  return tally;
}

TEST_CASE("Rules give what barrier views give, for statements of every form") {
  const unsigned long count = size_of_run(2000);
  Tally tally = compare<StatementGenerator>(count);
  CHECK(tally["equal rows"] > count / 5);
  CHECK(tally["only the view answers, for its row type"] < count / 50);
}

TEST_CASE("Rules give what barrier views give, for conditions that would fail on a removed row") {
  const unsigned long count = size_of_run(1000);
  CHECK(compare<ConditionGenerator>(count)["equal rows"] > count * 4 / 5);
}

TEST_CASE("The comparison with barrier views finds each kind of fault") {
  const auto finds = [](Twins& twins, const std::string& fault) {
    ConditionGenerator conditions(1);
    StatementGenerator statements(1);
    for (int i = 0; i < 500; ++i) {
      if (twins.compare(conditions.next()) == fault || twins.compare(statements.next()) == fault) return true;
    }
    return false;
  };
  Twins no_rules(kept_back, without_rules);
  CHECK(finds(no_rules, "fault: a canary"));
  CHECK(finds(no_rules, "fault: the rows differ"));
  Twins no_barrier(barrier_views + R"(;
    CREATE OR REPLACE VIEW agent.items AS
      SELECT a, one, many FROM raw.items WHERE gone + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 = 9)",
                   without_rules);
  CHECK(finds(no_barrier, "fault: only the view answers"));
}

}  // namespace
}  // namespace test::barrier_views_test
