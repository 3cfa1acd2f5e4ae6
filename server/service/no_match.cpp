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
// For all of a call's follow-up statements together.
constexpr std::size_t most_rows_read = 100'000;
constexpr int parts_of_time_limit = 4;
constexpr std::size_t most_candidates = 30;
constexpr std::size_t most_values_named = 3;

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
std::string select_near_values(const SoughtText& sought, std::size_t rows) {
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
                     policy::quote_identifier(sought.column), sought.view->name, rows, abbreviates("found", text),
                     abbreviates(text, "found"), base::join(tests, " + "), tests.size(), most_candidates);
}

struct Unmatched {
  const SoughtText* text;
  std::size_t rows_seen;
  bool saw_every_row;
};

// Further statements of one call, under all of its guards. Each reads only a view's first rows.
class FollowUp {
 public:
  FollowUp(Database& database, Call call, audit::Event& event)
      : database_(database), call_(std::move(call)), event_(event) {
    call_.deadline =
        std::min(call_.deadline, Call::Clock::now() + database.catalog().limits.query_timeout / parts_of_time_limit);
  }

  // Takes at most half of the rows.
  std::vector<Unmatched> unmatched(const std::vector<SoughtText>& texts) {
    std::vector<const policy::View*> views;
    for (const SoughtText& text : texts) base::add_once(views, text.view);
    std::vector<Unmatched> missing;
    for (const policy::View* view : views) add_unmatched(texts, *view, most_rows_read / 2 / views.size(), missing);
    missing.resize(std::min(missing.size(), most_unmatched));
    return missing;
  }

  // `sharers` is how many texts still need rows.
  std::vector<std::string> values_near(const Unmatched& unmatched, std::size_t sharers) {
    const SoughtText& sought = *unmatched.text;
    const std::size_t rows = std::min(unmatched.rows_seen, (most_rows_read - event_.follow_up_rows) / sharers);
    event_.follow_up_rows += rows;
    std::vector<std::string> values;
    for (const Cells& row : rows_of(select_near_values(sought, rows))) values.push_back(row.at(0).value_or(""));
    // Shared pairs underrate two swapped letters.
    const auto misspelled = std::ranges::find(values, base::nearest(sought.text, values));
    if (misspelled != values.end()) std::rotate(values.begin(), misspelled, misspelled + 1);
    values.resize(std::min(values.size(), most_values_named));
    return values;
  }

 private:
  void add_unmatched(const std::vector<SoughtText>& texts, const policy::View& view, std::size_t limit,
                     std::vector<Unmatched>& missing) {
    std::vector<const SoughtText*> own;
    std::vector<std::string> tests;
    std::string counts = "count(*)";
    for (const SoughtText& text : texts) {
      if (text.view != &view) continue;
      counts += fmt::format(", count(*) FILTER (WHERE m{0}) AS m{0}", own.size());
      tests.push_back(fmt::format("{} AS m{}", text.condition, own.size()));
      own.push_back(&text);
    }
    const std::vector<Cells> rows = rows_of(
        fmt::format("SELECT {} FROM (SELECT {} FROM {} LIMIT {}) first", counts, base::join(tests), view.name, limit));
    const std::size_t seen = rows.empty() ? limit : std::stoul(rows[0].at(0).value_or("0"));
    event_.follow_up_rows += seen;
    for (std::size_t i = 0; i < own.size() && !rows.empty(); ++i) {
      if (rows[0].at(i + 1) == "0") missing.push_back({own[i], seen, seen < limit});
    }
  }

  // None if it is too costly or too slow, or fails in any other way.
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
  Call call_;
  audit::Event& event_;
};

std::string no_match_message(const Unmatched& unmatched, std::vector<std::string> near) {
  const SoughtText& sought = *unmatched.text;
  for (std::string& value : near) value = policy::quote_literal(base::abbreviate(value));
  return fmt::format(
      "{} of {} has {}{}. {}",
      unmatched.saw_every_row ? "No row" : fmt::format("None of the first {} rows", unmatched.rows_seen),
      sought.view->name, base::abbreviate(sought.condition, 120),
      unmatched.saw_every_row ? "" : "; the others were not read",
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

void explain_no_rows(Selected& selected, Database& database, const Call& call, audit::Event& event) {
  if (!database.catalog().free_form_sql || !selected.rows.found_nothing()) return;
  if (std::ranges::count(selected.advice, base::WarningCode::no_visible_rows, &base::Warning::code) > 0) return;
  const auto add = [&](base::Warning warning) {
    if (has_room(selected, warning)) selected.advice.push_back(std::move(warning));
  };
  const policy::BoundStatement& bound = selected.checked->bound();
  std::ranges::for_each(policy::advise_on_no_rows(bound, {.stop = call.stop}), add);

  const std::vector<SoughtText> texts = policy::sought_texts(bound);
  if (texts.empty()) return;
  FollowUp follow_up(database, call, event);
  const std::vector<Unmatched> missing = follow_up.unmatched(texts);
  for (std::size_t i = 0; i < missing.size(); ++i) {
    std::vector<std::string> near = follow_up.values_near(missing[i], missing.size() - i);
    if (missing[i].saw_every_row || !near.empty())
      add({base::WarningCode::no_match, no_match_message(missing[i], std::move(near))});
  }
}

}  // namespace service
