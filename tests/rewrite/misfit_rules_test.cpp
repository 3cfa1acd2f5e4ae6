// Rules that do not fit the database, the language or the rest of the catalog.

#include "tests/rewrite/billing.h"

namespace test::misfit_rules_test {

TEST_CASE("A view whose rules do not fit the database is not served") {
  Database db(billing_script);
  for (const char* rules : {"hide: [secert]", "mask: {emial: hash}", "where: gone IS NULL", "mask: {name: lower(id)}",
                            "sql: 'SELECT id, id FROM invoices'", "sql: TABLE nowhere"}) {
    CAPTURE(rules);
    Server server(db.url(), with_views(std::string("  - {name: invoices}\n  - {name: users, ") + rules + '}'));
    CHECK(lines_of(server.select("SELECT (SELECT count(*) FROM users) FROM (SELECT NULL AS gone) x")) ==
          "UNSAFE_SETUP: public.users is not served: its rules do not fit the database.");
    CHECK(server.call("list_views", {{"detail", "columns"}})["views"].size() == 2);
  }
  // While the facts are still trusted, the name must not pass to the caller's own column.
  Server server(db.url(), with_views("  - {name: users, show: [id], where: deleted_at IS NULL}"));
  const std::string sql = "SELECT (SELECT count(*) FROM users) FROM (SELECT NULL AS deleted_at) x";
  REQUIRE(lines_of(server.select(sql)) == "18000");
  db.run("ALTER TABLE public.users RENAME deleted_at TO removed_at");
  CHECK(server.outcome(sql) != "ok");
}

TEST_CASE("The loader refuses rules that are more than they seem") {
  for (const auto& [rules, says] :
       Answers{{"where: 'true) OR (true'", "SYNTAX_ERROR"},
               {"where: true UNION SELECT", "more than one expression"},
               {"where: true; SELECT 1", "more than one statement"},
               {"where: id = $1", "no parameters"},
               {"where: ''", "is empty"},
               {"show: ", "is empty"},
               {"mask: {a: users.*}", "more than one expression"},
               {"mask: {a: pg_sleep(1)}", "FUNCTION_NOT_ALLOWED"},
               {"mask: {a: \"current_setting('mcp_readonly_sql.mask_key')\"}", "only the catalog's tenant"},
               {"sql: DELETE FROM users", "STATEMENT_BLOCKED"}}) {
    const std::string problem = catalog_problem(with_views("  - name: users\n    " + rules));
    CAPTURE(rules, problem);
    CHECK(problem.starts_with("catalog.yaml:4: "));
    CHECK(mentions(problem, says));
  }
  CHECK(mentions(catalog_problem(billing_catalog + "allow: {functions: [pg_catalog.current_setting]}"), "key secret"));
}

TEST_CASE("Keys, joins and notes that the rules undo are left out") {
  const policy::Catalog catalog = catalog_from(with_views(R"(
  - {name: a, key: [id], unique: [[email], [phone]], hide: [id], mask: {email: hash, phone: "'x'"},
     columns: {id: {description: Hidden.}, phone: {values: [CANARY], unit_column: id}}}
  - name: b
    mask: {hashed: hash}
    joins:
      - {columns: [a_id], references: a}
      - {columns: [plain], references: a, to: [email]}
      - {columns: [hashed], references: a, to: [email]})"));
  const policy::View& a = catalog.views[0];
  CHECK(a.keys() == std::vector<std::vector<std::string>>{{"email"}});
  REQUIRE(a.columns.size() == 1);
  CHECK(a.columns[0].values.empty());
  CHECK(a.columns[0].unit_column.empty());
  REQUIRE(a.joined_from.size() == 1);
  CHECK(a.joined_from[0]->condition() == "b.hashed = a.email");
}

}  // namespace test::misfit_rules_test
