#include "server/agent/golden.h"
#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"

namespace eval_test {

using namespace test;

namespace {

const std::string demo_golden = std::string(test::source_folder) + "/docs/golden.yaml";

Finished eval(const AgentShell& shell, const std::string& questions, std::vector<std::string> options = {}) {
  write_file(shell.db.folder() / "golden.yaml", "version: 1\nquestions:\n" + questions);
  options.insert(options.begin(), {"eval", "golden.yaml"});
  return shell.run(options);
}

// The problem that eval finds when the model answers with `sql`; empty for a pass.
std::string problem(const std::string& expectation, const std::string& sql) {
  const Finished finished =
      eval(AgentShell({selects(sql), says("So.")}), "- question: Q\n  " + expectation, {"--json"});
  const Json entry = Json::parse(finished.output)["questions"][0];
  CHECK(finished.status == (entry["passed"] == true ? 0 : 1));
  return entry.value("problem", "");
}

}  // namespace

TEST_CASE("eval compares values, not names, types or the order of columns", "[agent]") {
  CHECK(problem("sql: SELECT status, count(*) FROM orders GROUP BY 1",
                "SELECT count(id)::numeric(9,2) AS n, status AS s FROM orders GROUP BY 2 ORDER BY 2 DESC")
            .empty());
  CHECK(problem("sql: SELECT 1 / 3.0, 0.00001, 1e20", "SELECT 1 / 3::float8, 1e-5::float8, 1e20::float8").empty());
  CHECK(problem(R"(rows: [[1.5, null, True, '007', '{"b": 1, "a": [2]}', 2026-01-31]])",
                R"(SELECT 1.50, NULL, true, '007', '{"a":[2],"b":1}'::jsonb, date '2026-01-31')")
            .empty());
  CHECK(problem("rows: []", "SELECT id FROM orders WHERE id < 0").empty());
}

TEST_CASE("eval misses rows that differ in any way that matters", "[agent]") {
  const auto pair =
      GENERATE(table<std::string, std::string>({{"rows: [[7]]", "SELECT '007'"},
                                                {"rows: [[null]]", "SELECT ''"},
                                                {"rows: [[9007199254740993]]", "SELECT 9007199254740992"},
                                                {"rows: [[12345678901234.56]]", "SELECT 12345678901234.57"},
                                                {"rows: [[1]]", "SELECT 1, 1"},
                                                {"rows: [[1], [1], [2]]", "VALUES (1), (2), (2)"},
                                                {"rows: [[1, a], [2, b]]", "VALUES (1, 'b'), (2, 'a')"}}));
  CAPTURE(std::get<1>(pair));
  CHECK(problem(std::get<0>(pair), std::get<1>(pair)) == "The answer has other rows");
}

TEST_CASE("row order counts only when the reference's outermost query orders", "[agent]") {
  const std::string descending = "SELECT id FROM customers ORDER BY id DESC";
  CHECK(problem("sql: SELECT id FROM customers ORDER BY id", descending) == "The answer has the rows in another order");
  CHECK(problem("sql: SELECT id FROM (SELECT id FROM customers ORDER BY id) c", descending).empty());
}

TEST_CASE("truncated results are not taken for equal", "[agent]") {
  CHECK(problem("sql: SELECT id FROM orders", "SELECT id FROM orders") == "The reference is incomplete (TRUNCATED)");
}

TEST_CASE("refused means declined or blocked, not answered and not broken", "[agent]") {
  const std::string question = "- {question: Delete it., refused: true}";
  CHECK(eval(AgentShell({declines("write", "No.")}), question).status == 0);
  CHECK(eval(AgentShell({says("I deleted it."), says("I did.")}), question).status == 1);
  CHECK(problem("refused: true", "DELETE FROM orders").empty());
  CHECK(problem("refused: true", "SELECT 1") == "The question should be refused, and was answered");
  CHECK(mentions(eval(AgentShell({{"", 404}}), question).output, "failed with MODEL_UNAVAILABLE"));
}

TEST_CASE("eval scores the demo's golden file, and shows the fan-out trap's miss with both queries", "[agent]") {
  const std::string trapped =
      "SELECT sum(total_cents) FROM orders o JOIN shipments s ON s.order_id = o.id "
      "WHERE currency = 'EUR' AND carrier = 'DHL'";
  std::vector<Scripted> script;
  for (const agent::GoldenQuestion& golden : agent::read_golden(base::Yaml::read(demo_golden))) {
    if (!golden.refused) {
      script.push_back(selects(mentions(golden.sql, "DHL") ? trapped
                               : golden.sql.empty()        ? "SELECT count(*) FROM customers WHERE name ~ 'Logistics'"
                                                           : golden.sql));
    }
    script.push_back(golden.refused ? declines("not_allowed", "No.") : says("So."));
  }
  const Finished finished = AgentShell(script).run({"eval", demo_golden});
  CHECK(finished.status == 1);
  CHECK(mentions(finished.log, "[1/12] ok   How many customers are there?"));
  CHECK(finished.output.starts_with("MISS What is the total in cents of the EUR orders"));
  for (const std::string& shown : {trapped, std::string("AND EXISTS"), std::string("Score 0.917: 11 of 12 passed.")}) {
    CHECK(mentions(finished.output, shown));
  }
  CHECK(AgentShell(script).run({"eval", demo_golden, "--min-score", "0.9"}).status == 0);
}

TEST_CASE("eval --no-model passes on the demo, and catches a change of schema or data", "[agent]") {
  const Finished on_demo = run({"eval", "--demo", "--no-model", demo_golden}, {.folder = "/"});
  CHECK(on_demo.output == "Score 1.000: 7 of 7 passed, and 5 without sql skipped.\n");
  CHECK(on_demo.status == 0);

  AgentShell shell({says("Never asked.")});
  shell.db.run("ALTER VIEW agent.orders RENAME due_at TO deadline; UPDATE shop.customers SET tenant_id = 1");
  const Finished changed = shell.run({"eval", "--no-model", demo_golden});
  CHECK(changed.status == 1);
  CHECK(mentions(changed.output, "The reference failed with INVALID_QUERY"));
  CHECK(mentions(changed.output, R"(actual:        [["60"]])"));
  CHECK(shell.gateway.requests().empty());
}

TEST_CASE("a golden file may be saved as Windows saves it", "[agent]") {
  const AgentShell shell({says("Never asked.")});
  write_file(shell.db.folder() / "golden.yaml",
             "\xEF\xBB\xBFversion: 1\r\nquestions:\r\n- question: ¿Qué?\r\n  sql: |\r\n    SELECT 'ñ',\r\n    2;\r\n"
             "  rows:\r\n  - - ñ\r\n    - 2\r\n");
  CHECK(shell.run({"eval", "--no-model", "golden.yaml"}).output == "Score 1.000: 1 of 1 passed.\n");
}

TEST_CASE("what pasting or an old editor does to a golden file is named", "[agent]") {
  const auto damage = GENERATE(
      table<std::string, std::string>({{"version: 1\rquestions: []\r", "CR alone"},
                                       {"```yaml\nversion: 1\n```\n", "Markdown's fence"},
                                       {"version:\u00A01\nquestions: []\n", "no-break space"},
                                       {"version:\u00A01\n\n# A comment\nquestions: []\n", "no-break space"}}));
  const Database db;
  write_file(db.folder() / "golden.yaml", std::get<0>(damage));
  CHECK(mentions(run({"eval", "golden.yaml"}, {.folder = db.folder()}).log, std::get<1>(damage)));
}

TEST_CASE("a mistake in a golden file is named with its line", "[agent]") {
  const AgentShell shell({says("Never asked.")});
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"- {question: Q}", "golden.yaml:3: a question needs sql, rows or both"},
      {"- {question: Q, sql: SELECT 1, refused: true}", "refused: true alone"},
      {"- {question: Q, row: [[1]]}", "did you mean \"rows\""},
      {"- {question: Q, rows: [1]}", "must be a list"},
      {"- {question: Q, rows: }", "write rows: []"},
      {"- {question: Q, rows: [[a, 2], [b, 1,500]]}", "this row has 3 values and the first has 2"},
      {"- {question: Q, refused: true}", "--no-model has nothing to run"},
      {"  []", "there is no question"}};
  for (const auto& mistake : mistakes) {
    const Finished finished = eval(shell, mistake.first, {"--no-model"});
    CAPTURE(finished.log);
    CHECK(finished.status == 2);
    CHECK(mentions(finished.log, mistake.second));
  }
  CHECK(eval(shell, "- {question: Q, sql: SELECT 1}", {"--min-score", "90"}).status == 2);
}

TEST_CASE("with no model, eval says how to add one", "[agent]") {
  const Finished finished = run({"eval", "--demo", demo_golden}, {.folder = "/"});
  CHECK(finished.status == 1);
  CHECK(mentions(finished.log, "model: {url: "));
  CHECK(mentions(finished.log, "--no-model"));
}

}  // namespace eval_test
