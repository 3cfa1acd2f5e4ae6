#include "server/agent/golden.h"

#include <fmt/core.h>

namespace agent {
namespace {

std::vector<Row> read_rows(const base::Yaml& list) {
  std::vector<Row> rows;
  for (const base::Yaml& item : list.items()) {
    Row& row = rows.emplace_back();
    for (const base::Yaml& cell : item.items()) row.push_back(cell ? Cell(cell.text()) : std::nullopt);
    if (row.empty()) item.fail("a row needs a value, as in [[500]]; for no rows, write rows: []");
    if (row.size() != rows.front().size()) {
      item.fail(fmt::format("this row has {} values and the first has {}; put quotes around a value with a comma",
                            row.size(), rows.front().size()));
    }
  }
  return rows;
}

GoldenQuestion read_question(const base::Yaml& entry) {
  entry.expect_keys({"question", "sql", "rows", "refused", "database"});
  GoldenQuestion golden{.question = entry.required("question").text(),
                        .sql = entry["sql"].text(),
                        .refused = entry["refused"].boolean(),
                        .database = entry["database"].text()};
  if (entry.has("rows") && !entry["rows"]) entry["rows"].fail("\"rows\" is blank; for no rows, write rows: []");
  if (entry["rows"]) golden.rows = read_rows(entry["rows"]);
  if (golden.refused == (golden.rows || !golden.sql.empty())) {
    entry.fail("a question needs sql, rows or both; or else refused: true alone");
  }
  return golden;
}

}  // namespace

std::vector<GoldenQuestion> read_golden(const base::Yaml& file) {
  file.expect_keys({"version", "questions"});
  if (file.required("version").text() != "1") file["version"].fail("this release reads golden files of version 1");
  std::vector<GoldenQuestion> questions;
  for (const base::Yaml& entry : file.required("questions").items()) questions.push_back(read_question(entry));
  if (questions.empty()) file["questions"].fail("there is no question");
  return questions;
}

}  // namespace agent
