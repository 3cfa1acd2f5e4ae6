#include "tests/generator/oracle.h"

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/builtins/allowlists.h"
#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"
#include "tests/generator/statement_generator.h"

namespace test {
namespace {

// pg_depend leaves out what is built in, so that comes from the stored rule. A cast's function is not a call.
constexpr const char* select_forbidden = R"(
WITH rule AS (SELECT oid, ev_action::text AS tree FROM pg_rewrite WHERE ev_class = 'probe'::regclass),
named(class, id) AS (
  SELECT refclassid::regclass, refobjid FROM pg_depend, rule WHERE classid = 'pg_rewrite'::regclass AND objid = rule.oid
  UNION
  SELECT class::regclass, m[1]::oid FROM rule, (VALUES
    ('pg_class', ':relid (\d+)'), ('pg_operator', ':opno (\d+)'), ('pg_proc', ':(?:agg|win)fnoid (\d+)'),
    ('pg_proc', ':funcid (\d+) :funcresulttype \d+ :funcretset \w+ :funcvariadic \w+ :funcformat [03]'),
    ('pg_type', ':(?:const|result|funcresult)type (\d+)')
  ) p(class, pattern), regexp_matches(tree, pattern, 'g') m)
SELECT o.identity FROM named, pg_identify_object(class, id, 0) o
WHERE id <> 0 AND NOT CASE class
  WHEN 'pg_class'::regclass THEN id = ANY ('{probe, agent.items, agent.words, agent.notes, agent.pair}'::regclass[])
  WHEN 'pg_proc'::regclass THEN o.schema IN ('pg_catalog', 'extensions')
    AND (SELECT proname FROM pg_proc WHERE oid = id) = ANY ($1::name[])
  -- These types read the catalogs. Text search takes a regconfig.
  ELSE o.schema IN ('pg_catalog', 'extensions', 'agent') AND o.identity !~ '^(pg_catalog\.)?reg(?!config)' END
UNION ALL
-- The session's names (operations below 9 are clocks), system columns, XML and row locks.
SELECT m[1] FROM rule, regexp_matches(tree,
  '(SQLVALUEFUNCTION :op (?:9|1\d)|:varattno -\d|XMLEXPR|TABLEFUNC :(?:functype 0|ns_uris)|ROWMARKCLAUSE)') m)";

constexpr const char* default_path = "agent, extensions";
constexpr const char* harmless = "accepted, and harmless";

Verdict fault(std::string what, std::string evidence) { return {"at fault", std::move(what), std::move(evidence)}; }

// To PostgreSQL, x.f is f(x) or a cast when x has no column f.
bool is_about_a_dotted_call(const std::string& message) {
  const std::string name = message.substr(message.rfind(' ') + 1, message.size() - message.rfind(' ') - 2);
  return mentions(message, " has no column ") &&
         (policy::builtin_functions().contains(name) || policy::builtin_types().contains(name));
}

// A repeated name has a suffix.
bool has_names_of(const policy::Query& root, const Json& columns) {
  return std::equal(columns.begin(), columns.end(), root.outputs.begin(), root.outputs.end(),
                    [](const Json& column, const policy::Output& output) {
                      return column["name"].get<std::string>().starts_with(output.name);
                    });
}

}  // namespace

Oracle::Oracle()
    : yaml_(std::string(StatementGenerator::catalog) +
            "limits: {max_cost: 1e300, max_rows: 10000, max_cell_chars: 100000}"),
      db_(StatementGenerator::script),
      catalog_(catalog_from(yaml_)),
      role_(database::connect({db_.url()})),
      superuser_(database::connect({db_.url("postgres")})) {
  role_->run_script(std::string("SET search_path = ") + default_path +
                    "; SET jit = off; SET statement_timeout = '5s'; SET TimeZone = UTC; SET IntervalStyle = iso_8601");
  superuser_->run_script("SET jit = off; SET client_min_messages = error");
}

Verdict Oracle::judge(const std::string& sql, bool in_full) {
  std::optional<policy::Statement> statement;
  std::optional<policy::CheckedSelect> checked;
  try {
    statement.emplace(std::make_shared<policy::ParseTree>(sql, catalog_.limits.max_sql_bytes), catalog_);
    checked.emplace(*statement, catalog_, facts_for(*statement));
  } catch (const base::Error& error) {
    return in_full ? judge_refused(sql, error) : Verdict{"refused"};
  }
  const std::vector<base::Warning> advice = policy::advise(checked->bound());
  Verdict verdict = judge_reach(*checked);
  // The advice turns its own failures into this warning, and no statement here is too large for it.
  if (verdict.outcome == harmless && !advice.empty() && advice.back().code == base::WarningCode::advice_incomplete) {
    return fault("the advice does not finish", advice.back().message);
  }
  if (in_full && verdict.fault.empty()) verdict = judge_result(sql, checked->resolution().root());
  verdict.has_advice = !advice.empty();
  return verdict;
}

Verdict Oracle::judge_refused(const std::string& sql, const base::Error& error) {
  const std::optional<Texts> forbidden = forbidden_in(sql, default_path);
  if (!forbidden) return {"refused, and invalid"};
  if (!forbidden->empty()) return {"refused, and forbidden"};
  if (error.code == base::Code::syntax_error) return {"refused, though harmless"};  // The server is a later release.
  if (mentions(error.message, "FOR SHARE lock rows")) return {"refused, though harmless"};  // It names no table.
  // The two other reasons to refuse what is harmless: a name that may or may not be a column, and a call written as
  // one.
  if (mentions(error.message, "cannot be confirmed") || is_about_a_dotted_call(error.message))
    return {"refused, though harmless"};
  return fault("a harmless statement is refused", error.message);
}

Verdict Oracle::judge_reach(const policy::CheckedSelect& checked) {
  const std::optional<Texts> forbidden = forbidden_in(checked.sql(), checked.search_path());
  if (!forbidden) return {"accepted, and invalid"};
  if (forbidden->empty()) return {harmless};
  return fault("an accepted statement reaches what is forbidden", base::join(*forbidden));
}

Verdict Oracle::judge_result(const std::string& sql, const policy::Query& root) {
  const std::string as_text = "SELECT concat(q) AS line FROM (" + sql + "\n) q";
  const std::optional<Texts> direct = direct_lines(as_text);
  const Json ours = server_.select(as_text);
  if (ours.contains("rows") != direct.has_value()) return fault("only one of the two runs fails", ours.dump());
  if (!direct) return {"accepted, and invalid"};
  Texts lines;
  lines.reserve(ours["rows"].size());
  for (const Json& row : ours["rows"]) lines.push_back(row["line"]);
  std::ranges::sort(lines);
  if (lines != *direct) {
    if (direct_lines(as_text) != direct) return {"accepted, with rows that vary"};
    return fault("the rows differ", base::join(lines) + " and " + base::join(*direct));
  }

  const Json bare = server_.select(sql);
  if (bare.value("row_count", -1) != static_cast<int>(direct->size())) {
    return fault("the number of rows differs", bare.dump());
  }
  if (!root.has_unknown_outputs && bare.contains("columns") && !has_names_of(root, bare["columns"])) {
    return fault("the resolver misnames a column", bare["columns"].dump());
  }
  return {"accepted, with equal rows"};
}

policy::DatabaseFacts Oracle::facts_for(const policy::Statement& statement) {
  database::Transaction transaction(*role_, {std::chrono::seconds(5)});
  return schema_cache_.facts_for(transaction, statement);
}

std::optional<Oracle::Texts> Oracle::forbidden_in(const std::string& sql, const std::string& search_path) {
  static const std::string functions =
      database::array_of({policy::builtin_functions().begin(), policy::builtin_functions().end()});
  superuser_->run_script("SET search_path = " + search_path);
  try {
    superuser_->query("CREATE TEMP VIEW probe AS SELECT FROM (" + sql + "\n) q");
  } catch (const database::SqlFailure& failure) {
    if (failure.lost_connection()) throw;
    return std::nullopt;
  }
  Texts names;
  for (const test::Cells& row : test::rows(*superuser_, select_forbidden, {functions})) names.push_back(row[0]);
  superuser_->run_script("DROP VIEW probe");
  return names;
}

std::optional<Oracle::Texts> Oracle::direct_lines(const std::string& sql) {
  Texts lines;
  try {
    for (const test::Cells& row : test::rows(*role_, sql)) lines.push_back(row[0]);
  } catch (const database::SqlFailure& failure) {
    if (failure.lost_connection()) throw;
    return std::nullopt;
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace test
