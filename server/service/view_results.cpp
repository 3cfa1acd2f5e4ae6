#include "server/service/view_results.h"

#include <fmt/core.h>

#include <charconv>
#include <limits>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/word_list.h"

namespace service {
namespace {

using base::Json;

using base::Code;
using policy::View;

bool mentions_all(const View& view, const base::WordList& words) {
  if (words.begin() == words.end()) return true;
  std::string text = fmt::format("{} {} {}", view.name, view.description, view.grain);
  for (const policy::ColumnNotes& column : view.columns) text.append(" ").append(column.name);
  text = base::ascii_lower(text);
  return std::ranges::all_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

Json summary_of(const ViewList::Entry& entry, bool with_database, std::size_t max_chars) {
  const View& view = entry.view;
  Json summary{{"name", view.name}};
  if (with_database) summary["database"] = entry.catalog.name;
  base::set_unless_empty(summary, "description", base::abbreviate(view.description, max_chars));
  base::set_unless_empty(summary, "grain", base::abbreviate(view.grain, max_chars));
  return summary;
}

Json columns_of(const View& view, const policy::ViewFacts& facts) {
  Json columns = Json::array();
  for (const policy::ColumnFacts& column : facts.columns) {
    if (!column.readable) continue;
    const policy::ColumnNotes* notes = view.notes_on(column.name);
    Json& entry = columns.emplace_back(Json{{"name", column.name}, {"type", column.type}});
    base::set_unless_empty(entry, "description",
                           notes != nullptr && !notes->description.empty() ? notes->description : column.comment);
    base::set_unless_empty(entry, "values", policy::values_of(view, column));
  }
  return columns;
}

Json join_entry(const policy::Join& join, bool is_from_here) {
  return {{"view", (is_from_here ? join.to : join.from)->name},
          {"cardinality", join.is_one_to_one() ? "one_to_one"
                          : is_from_here       ? "many_to_one"
                                               : "one_to_many"},
          {"on", join.condition()}};
}

// Drops items from the ends of the lists, the least needed first.
void shorten(Json& description, std::size_t limit) {
  description["truncated"] = true;
  description["warnings"] =
      Json::array({{{"code", "TRUNCATED"},
                    {"message", "This description passed the response limit, and its lists were cut short."}}});
  std::size_t size = base::compact(description).size();
  for (const char* key : {"examples", "joins", "columns"}) {
    for (const auto list = description.find(key); list != description.end() && !list->empty() && size > limit;) {
      size -= base::compact(list->back()).size();
      list->erase(list->size() - 1);
    }
  }
  if (base::compact(description).size() > limit)
    throw base::Error(Code::input_too_large, "The view's description passes the response limit.",
                      "Tell the administrator.");
}

}  // namespace

std::size_t ViewList::size() const {
  std::size_t count = 0;
  for (const policy::Catalog* catalog : catalogs_) count += catalog->views.size();
  return count;
}

ViewList::Entry ViewList::operator[](std::size_t index) const {
  for (const policy::Catalog* catalog : catalogs_) {
    if (index < catalog->views.size()) return {*catalog, catalog->views[index]};
    index -= catalog->views.size();
  }
  throw std::out_of_range("there is no such view");
}

std::size_t ViewList::response_bytes() const {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const policy::Catalog* catalog : catalogs_) least = std::min(least, catalog->limits.response_bytes);
  return least;
}

std::optional<std::size_t> ViewList::read_cursor(std::string_view cursor) const {
  std::size_t start = 0;
  if (cursor.empty()) return start;
  const auto result = std::from_chars(cursor.data(), cursor.data() + cursor.size(), start);
  if (result.ec != std::errc() || result.ptr != cursor.data() + cursor.size() || start >= size()) return std::nullopt;
  return start;
}

std::string list_views(const ViewList& list, bool with_databases, std::string_view search, std::string_view cursor) {
  const std::optional<std::size_t> start = list.read_cursor(cursor);
  if (!start)
    throw base::Error(Code::invalid_argument, "The cursor is not one that list_views gave.",
                      "Leave it out to start again.");
  const std::string lower = base::ascii_lower(search);
  const base::WordList words(lower);
  constexpr std::size_t envelope_bytes = 64;
  const std::size_t room = list.response_bytes() - envelope_bytes;
  std::string views;
  std::string next_cursor;
  for (std::size_t i = *start, count = 0; i < list.size(); ++i) {
    if (!mentions_all(list[i].view, words)) continue;
    std::string summary = base::compact(summary_of(list[i], with_databases, std::string::npos));
    if (summary.size() > room) summary = base::compact(summary_of(list[i], with_databases, room / 32));
    if (count == views_per_page || (count > 0 && views.size() + summary.size() >= room)) {
      next_cursor = fmt::format(R"("next_cursor":"{}",)", i);
      break;
    }
    views.append(count++ > 0 ? "," : "").append(summary);
  }
  return fmt::format(R"({{"status":"ok",{}"views":[{}]}})", next_cursor, views);
}

const View& view_named(const policy::Catalog& catalog, std::string_view name) {
  const std::optional<policy::Name> parsed = policy::parse_name(name);
  if (!parsed || catalog.views.named(*parsed).empty()) {
    const policy::Name literal{.name = base::abbreviate(name)};
    if (!parsed || !catalog.views.named(literal).empty()) return catalog.views.require(literal);
  }
  return catalog.views.require(*parsed);
}

std::string describe_view(const policy::Catalog& catalog, const View& view, const policy::ViewFacts& facts) {
  Json joins = Json::array();
  for (const policy::Join& join : view.joins) joins.push_back(join_entry(join, true));
  for (const policy::Join* join : view.joined_from) joins.push_back(join_entry(*join, false));
  Json examples = Json::array();
  for (const policy::Example& example : view.examples)
    examples.push_back({{"question", example.question}, {"sql", example.sql}});

  Json result{{"status", "ok"}, {"name", view.name}};
  base::set_unless_empty(result, "description", view.description.empty() ? facts.comment : view.description);
  base::set_unless_empty(result, "grain", view.grain);
  base::set_unless_empty(result, "key", view.key);
  result["columns"] = columns_of(view, facts);
  base::set_unless_empty(result, "joins", joins);
  base::set_unless_empty(result, "examples", examples);
  if (base::compact(result).size() > catalog.limits.response_bytes) shorten(result, catalog.limits.response_bytes);
  return base::compact(result);
}

}  // namespace service
