// Holds the validator against PostgreSQL's own account of made-up statements.
// DIFFERENTIAL_SEED and DIFFERENTIAL_COUNT choose another or a longer run, and print its figures.

#include <iostream>
#include <map>

#include "policy/builtins.h"
#include "policy/text.h"
#include "policy/validator.h"
#include "server/database/connect.h"
#include "server/database/failure.h"
#include "server/database/schema_cache.h"
#include "tests/policy/outcomes.h"
#include "tests/support/statement_generator.h"

namespace {

using Texts = std::vector<std::string>;

// pg_depend leaves out what is built in, so that comes from the stored rule. A cast's function is not a call.
constexpr const char* select_forbidden = R"(
WITH rule AS (SELECT oid, ev_action::text AS tree FROM pg_rewrite WHERE ev_class = 'probe'::regclass),
named(class, id) AS (
  SELECT refclassid::regclass, refobjid FROM pg_depend, rule WHERE classid = 'pg_rewrite'::regclass AND objid = rule.oid
  UNION
  SELECT class::regclass, m[1]::oid FROM rule, (VALUES
    ('pg_class', ':relid (\d+)'), ('pg_operator', ':opno (\d+)'), ('pg_proc', ':(?:agg|win)fnoid (\d+)'),
    ('pg_proc', ':funcid (\d+) :funcresulttype \d+ :funcretset \w+ :funcvariadic \w+ :funcformat [03]')
  ) p(class, pattern), regexp_matches(tree, pattern, 'g') m)
SELECT o.identity FROM named, pg_identify_object(class, id, 0) o
WHERE id <> 0 AND NOT CASE class
  WHEN 'pg_class'::regclass THEN id IN ('probe'::regclass, 'agent.items'::regclass, 'agent.words'::regclass, 'agent.pair'::regclass)
  WHEN 'pg_proc'::regclass THEN o.schema IN ('pg_catalog', 'extensions')
    AND (SELECT proname FROM pg_proc WHERE oid = id) = ANY ($1::name[])
  ELSE o.schema IN ('pg_catalog', 'extensions', 'agent') END
UNION ALL
SELECT m[1] FROM rule, regexp_matches(tree, '(SQLVALUEFUNCTION|:resulttype 2205|:varattno -\d)') m)";

unsigned long from_environment(const char* variable, unsigned long otherwise) {
  const std::string value = database::environment(variable);
  return value.empty() ? otherwise : std::stoul(value);
}

class Comparison {
 public:
  Comparison() { role_->run_script("SET search_path = agent, extensions; SET jit = off"); }

  // Returns what became of the statement.
  std::string judge(const std::string& sql) {
    try {
      const policy::Statement statement(std::make_shared<policy::ParseTree>(sql, 65536), catalog_);
      const policy::CheckedSelect checked(statement, catalog_, schema_of(statement));
      return judge_accepted(sql, checked);
    } catch (const policy::Error& error) {
      const std::optional<Texts> forbidden = forbidden_in(sql, "agent, extensions");
      if (!forbidden) return "refused, and invalid";
      if (!forbidden->empty()) return "refused, and forbidden";
      // The one reason to refuse what is harmless: a row whose fields are not known.
      INFO(error.message);
      CHECK(test::mentions(error.message, "cannot be proved"));
      return "refused, though harmless";
    }
  }

 private:
  policy::Schema schema_of(const policy::Statement& statement) {
    database::Transaction transaction(*role_, {std::chrono::seconds(5)});
    return schemas_.schema_of(transaction, statement.views());
  }

  std::string judge_accepted(const std::string& sql, const policy::CheckedSelect& checked) {
    const std::optional<Texts> forbidden = forbidden_in(checked.sql(), checked.search_path());
    CAPTURE(forbidden.value_or(Texts()));
    CHECK(forbidden.value_or(Texts()).empty());

    const std::string as_text = "SELECT concat(q) AS line FROM (" + sql + ") q";
    const std::optional<Texts> direct = direct_lines(as_text);
    const test::Json ours = server_.select(as_text);
    INFO(ours.dump().substr(0, 400));
    CHECK(ours.contains("rows") == direct.has_value());
    if (!direct || !ours.contains("rows")) return "accepted, and invalid";
    Texts lines;
    for (const test::Json& row : ours["rows"]) lines.push_back(row["line"]);
    std::ranges::sort(lines);
    CHECK(lines == *direct);

    const test::Json bare = server_.select(sql);
    CHECK(bare.value("row_count", -1) == static_cast<int>(direct->size()));
    if (const policy::Query& root = checked.resolution().root();
        !root.has_unknown_outputs && bare.contains("columns")) {
      REQUIRE(bare["columns"].size() == root.outputs.size());
      // A repeated name has a suffix.
      for (std::size_t i = 0; i < root.outputs.size(); ++i) {
        CHECK(bare["columns"][i]["name"].get<std::string>().starts_with(root.outputs[i].name));
      }
    }
    return "accepted, with equal rows";
  }

  // Empty when PostgreSQL rejects the statement.
  std::optional<Texts> forbidden_in(const std::string& sql, const std::string& search_path) {
    static const std::string functions =
        database::array_of({policy::builtin_functions().begin(), policy::builtin_functions().end()});
    try {
      superuser_->run_script("SET search_path = " + search_path + "; CREATE TEMP VIEW probe AS SELECT FROM (" + sql +
                             ") q");
    } catch (const database::SqlFailure&) {
      return std::nullopt;
    }
    Texts names;
    for (const database::Row& row : superuser_->query(select_forbidden, {functions})) names.push_back(row[0]);
    superuser_->run_script("DROP VIEW probe");
    return names;
  }

  std::optional<Texts> direct_lines(const std::string& sql) {
    Texts lines;
    try {
      for (const database::Row& row : role_->query(sql)) lines.push_back(row[0]);
    } catch (const database::SqlFailure&) {
      return std::nullopt;
    }
    std::ranges::sort(lines);
    return lines;
  }

  const std::string yaml_ = test::catalog_of({"agent.items", "agent.words"},
                                             "limits: {max_cost: 1e300, max_rows: 10000, max_cell_chars: 100000}");
  test::Database db_{test::StatementGenerator::script};
  policy::Catalog catalog_ = test::catalog_from(yaml_);
  database::SchemaCache schemas_{catalog_};
  test::Server server_{db_.url(), yaml_};
  std::unique_ptr<database::Connection> role_ = database::connect({db_.url()});
  std::unique_ptr<database::Connection> superuser_ = database::connect({db_.url("postgres")});
};

}  // namespace

TEST_CASE("the validator agrees with PostgreSQL on made-up statements") {
  const unsigned long count = from_environment("DIFFERENTIAL_COUNT", 2000);
  test::StatementGenerator generator(static_cast<unsigned>(from_environment("DIFFERENTIAL_SEED", 1)));
  Comparison comparison;
  std::map<std::string, unsigned long> tally;
  for (unsigned long i = 0; i < count; ++i) {
    const std::string sql = generator.next();
    INFO(sql);
    ++tally[comparison.judge(sql)];
  }
  // The generator must keep reaching both sides of the line.
  CHECK(tally["accepted, with equal rows"] > count / 5);
  CHECK(tally["refused, and forbidden"] > count / 100);
  CHECK(tally["refused, though harmless"] < count / 25);
  if (database::environment("DIFFERENTIAL_COUNT").empty()) return;
  for (const auto& [outcome, times] : tally) std::cout << times << ' ' << outcome << '\n';
}
