#include "server/service/no_match.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/advice/sought_texts.h"
#include "server/service/results.h"

namespace service {
namespace {

using policy::SoughtText;

constexpr std::size_t most_unmatched = 3;
constexpr std::size_t most_rows_searched = 100'000;  // For near values, which no index finds.
constexpr std::size_t most_candidates = 30;
constexpr std::size_t most_values_named = 3;

// No row, or just the one that aggregates give for no rows.
bool found_nothing(const database::Rows& rows) {
  if (rows.truncated() || rows.count() > 1) return false;
  if (rows.count() == 0) return true;
  // Spares most rows the parsing.
  const std::size_t last = rows.json().find_last_not_of("\"]}");
  if (last == std::string::npos || (rows.json()[last] != '0' && rows.json()[last] != 'l')) return false;
  return std::ranges::all_of(cells_of(rows).front(), [](const std::optional<std::string>& cell) {
    return !cell || (cell->starts_with('0') && cell->find_first_not_of("0.") == std::string::npos);
  });
}

// Each two neighbouring characters, with a space for the text's start and end.
std::vector<std::string> letter_pairs(std::string_view text) {
  constexpr std::size_t most_characters = 40;
  const std::string padded = std::string(base::first_characters(text, most_characters)) + ' ';
  std::vector<std::string> pairs;
  std::string last = " ";
  for (std::string_view rest = padded; !rest.empty();) {
    const std::string next(base::take_character(rest).bytes);
    base::add_once(pairs, last + next);
    last = next;
  }
  return pairs;
}

// Whether `brief` is the initials of `full`, or those and one more, as USA is for United States. Both are SQL.
std::string abbreviates(const std::string& brief, const std::string& full) {
  return fmt::format(R"(CASE WHEN length({0}) > 4 OR strpos({1}, ' ') = 0 THEN false ELSE
                          regexp_replace(lower({1}), '(\S)\S*\s*', '\1', 'g') IN (lower({0}), left(lower({0}), -1)) END)",
                     brief, full);
}

// Scores a column's values from 0 to 1 by the letter pairs that they share with the text, which needs no extension.
std::string select_near_values(const SoughtText& sought) {
  const std::string text = policy::quote_literal(sought.text) + "::text";
  std::vector<std::string> tests;
  for (const std::string& pair : letter_pairs(sought.text))
    tests.push_back(fmt::format("(strpos(padded, lower({})) > 0)::int", policy::quote_literal(pair)));
  return fmt::format(R"(
    WITH searched AS (SELECT left({0}::text, 200) AS found FROM {1} LIMIT {2}),
         different AS MATERIALIZED (SELECT found, ' ' || lower(found) || ' ' AS padded FROM searched GROUP BY found),
         scored AS MATERIALIZED (
           SELECT found, CASE WHEN {3} OR {4} THEN 0.9 ELSE 2.0::float8 * ({5}) / (length(found) + 1 + {6}) END AS score
           FROM different)
    SELECT found FROM scored WHERE score > (SELECT max(score) / 2 FROM scored) ORDER BY score DESC, found LIMIT {7})",
                     policy::quote_identifier(sought.column), sought.view->name, most_rows_searched,
                     abbreviates("found", text), abbreviates(text, "found"), base::join(tests, " + "), tests.size(),
                     most_candidates);
}

// Further statements of one call, under all of its guards.
class FollowUp {
 public:
  FollowUp(Database& database, const Call& call, const audit::Event& event)
      : database_(database), call_(call), event_(event) {}

  std::vector<const SoughtText*> unmatched(const std::vector<SoughtText>& texts) {
    std::vector<std::string> tests;
    tests.reserve(texts.size());
    for (const SoughtText& text : texts)
      tests.push_back(fmt::format("EXISTS (SELECT FROM {} WHERE {})", text.view->name, text.condition));
    std::vector<const SoughtText*> missing;
    for (const Cells& row : rows_of("SELECT " + base::join(tests))) {
      for (std::size_t i = 0; i < texts.size() && missing.size() < most_unmatched; ++i) {
        if (row.at(i) == "false") missing.push_back(&texts[i]);
      }
    }
    return missing;
  }

  std::vector<std::string> values_near(const SoughtText& sought) {
    std::vector<std::string> values;
    for (const Cells& row : rows_of(select_near_values(sought))) values.push_back(row.at(0).value_or(""));
    // Shared pairs underrate two swapped letters.
    const auto misspelled = std::ranges::find(values, base::nearest(sought.text, values));
    if (misspelled != values.end()) std::rotate(values.begin(), misspelled, misspelled + 1);
    values.resize(std::min(values.size(), most_values_named));
    return values;
  }

 private:
  // None if it is too dear or too slow, or fails in any other way.
  std::vector<Cells> rows_of(const std::string& sql) {
    // The audit trail's fingerprint and cost stay those of the caller's own statement.
    audit::Event unrecorded{.call_id = event_.call_id};
    try {
      const policy::Statement statement = judge(sql, database_.catalog(), call_.caller, unrecorded);
      return cells_of(database_.reader().select(statement, {}, {}, call_, unrecorded).rows);
    } catch (const base::Error&) {
      return {};
    }
  }

  Database& database_;
  const Call& call_;
  const audit::Event& event_;
};

std::string no_match_message(const SoughtText& sought, std::vector<std::string> near) {
  for (std::string& value : near) value = policy::quote_literal(base::abbreviate(value));
  return fmt::format(
      "No row of {} has {}. {}", sought.view->name, base::abbreviate(sought.condition, 120),
      near.empty() ? "If you expected one, look at the column's values first."
                   : fmt::format("If it is spelled otherwise there, the nearest values are: {}.", base::join(near)));
}

// Advice must not turn a small result into one that is too large.
bool has_room(const Selected& selected, const base::Warning& warning) {
  std::vector<base::Warning> advice = selected.advice;
  advice.push_back(warning);
  try {
    return rows_result(selected.rows, advice).rows->count() == selected.rows.count();
  } catch (const base::Error&) {
    return false;
  }
}

}  // namespace

void explain_no_rows(Selected& selected, Database& database, const Call& call, const audit::Event& event) {
  if (!database.catalog().free_form_sql || !found_nothing(selected.rows)) return;
  if (std::ranges::count(selected.advice, "NO_VISIBLE_ROWS", &base::Warning::code) > 0) return;
  const auto add = [&](base::Warning warning) {
    if (has_room(selected, warning)) selected.advice.push_back(std::move(warning));
  };
  const policy::Resolution& resolution = selected.checked->resolution();
  std::ranges::for_each(policy::advise_on_no_rows(resolution, {.stop = call.stop}), add);

  const std::vector<SoughtText> texts = policy::sought_texts(resolution);
  if (texts.empty()) return;
  FollowUp follow_up(database, call, event);
  for (const SoughtText* text : follow_up.unmatched(texts))
    add({"NO_MATCH", no_match_message(*text, follow_up.values_near(*text))});
}

}  // namespace service
