#include "server/service/views/listing.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "server/service/view_results.h"
#include "server/service/views/search.h"

namespace service {
namespace {

using base::Code;
using base::Json;

// Some clients cut a result at 40,000 characters.
constexpr std::size_t most_bytes_with_columns = 32768;
constexpr std::size_t most_values_listed = 20;

// Views with what their databases say of them.
struct Survey {
  std::vector<ShownView> views;
  std::vector<std::string> silent_databases;
  std::optional<base::Error> failure;

  void add(Database& database, const std::vector<const policy::View*>& wanted, bool asks, const Call& call,
           audit::Event& event) {
    policy::DatabaseFacts facts;
    try {
      // Each database has a time limit of its own, so that a silent one leaves the others theirs.
      if (asks && !wanted.empty())
        facts = database.reader().facts_to_search(wanted, views.empty() ? call : call.anew(), event);
    } catch (const base::Error& error) {
      if (!base::contains(std::array{Code::database_unavailable, Code::busy, Code::timeout}, error.code)) throw;
      silent_databases.push_back(database.name());
      failure = error;
    }
    for (const policy::View* view : wanted) views.emplace_back(database.catalog(), *view, facts.views[view]);
  }
};

// Of the views from `start` up to `end`, counted through all the databases.
Survey survey_of(const std::vector<Database*>& databases, std::size_t start, std::size_t end, bool asks,
                 const Call& call, audit::Event& event) {
  Survey survey;
  std::size_t index = 0;
  for (Database* database : databases) {
    std::vector<const policy::View*> wanted;
    for (const policy::View& view : database->catalog().views) {
      if (index >= start && index < end) wanted.push_back(&view);
      ++index;
    }
    survey.add(*database, wanted, asks, call, event);
  }
  return survey;
}

std::string short_type(std::string type) {
  for (const auto& [in_full, in_short] : {std::pair<std::string_view, const char*>{"character varying", "varchar"},
                                          {"timestamp with time zone", "timestamptz"},
                                          {" without time zone", ""}}) {
    if (const std::size_t at = type.find(in_full); at != std::string::npos) type.replace(at, in_full.size(), in_short);
  }
  return type;
}

void add_columns(Json& entry, const ShownView& shown) {
  const policy::View& view = shown.view();
  std::vector<std::string> columns;
  Json values = Json::object();
  for (const ShownColumn& column : shown.columns()) {
    columns.push_back(fmt::format("{} {}{}", policy::quote_identifier(column.name),
                                  short_type(column.facts->declared_type), column.is_masked ? " (masked)" : ""));
    for (std::size_t i = 0; i < std::min(column.values.size(), most_values_listed + 1); ++i) {
      values[std::string(column.name)].push_back(i < most_values_listed ? column.values[i] : "…");
    }
  }
  std::vector<std::string> joins;
  for (const policy::Join* join : shown.joins()) {
    if (join->from != &view) continue;  // The other view lists it.
    joins.push_back(fmt::format("{}{} ON {}", join->to->name, join->to == &view ? " parent" : "", join->condition()));
  }
  entry["columns"] = columns;
  if (shown.shows_all(view.key)) base::set_unless_empty(entry, "key", view.key);
  base::set_unless_empty(entry, "values", values);
  base::set_unless_empty(entry, "joins", joins);
}

Json entry_of(const Hit& hit, const ListRequest& request, bool is_search) {
  const ShownView& shown = *hit.view;
  Json entry{{"name", shown.view().name}};
  if (request.with_databases) entry["database"] = shown.catalog().name;
  base::set_unless_empty(entry, "description", std::string(shown.description()));
  base::set_unless_empty(entry, "grain", shown.view().grain);
  // Only the database knows which columns the role may read.
  if (shown.facts() == nullptr) return entry;
  if (is_search) entry["matches"] = hit.matches;
  if (request.with_columns) add_columns(entry, shown);
  return entry;
}

// For a view that would not fit even a page of its own.
std::string cut_to_fit(Json entry, std::size_t room) {
  for (const char* key : {"description", "grain"}) {
    if (entry.contains(key)) entry[key] = base::abbreviate(entry[key].get<std::string>(), room / 32);
  }
  if (base::compact(entry).size() > room) entry["truncated"] = true;
  for (const char* key : {"values", "joins", "matches", "key"}) {
    if (base::compact(entry).size() > room) entry.erase(key);
  }
  std::size_t size = base::compact(entry).size();
  for (const auto columns = entry.find("columns"); columns != entry.end() && !columns->empty() && size > room;) {
    size -= base::compact(columns->back()).size();
    columns->erase(columns->size() - 1);
  }
  return base::compact(entry);
}

Json warnings_of(const Survey& survey, const ListRequest& request) {
  const std::string subject =
      request.with_databases ? "The database " + base::join(survey.silent_databases, " and ", 3) : "The database";
  return Json::array({{{"code", "CATALOG_ONLY"},
                       {"message", subject + " did not answer, so its columns and comments were not read. Try again "
                                             "later for a full result."}}});
}

// `hits` begin at the view numbered `start`, of `count` in all.
std::string page_of(Json head, std::span<const Hit> hits, std::size_t start, std::size_t count,
                    const std::function<Json(const Hit&)>& entry_for, std::size_t max_bytes) {
  constexpr std::size_t envelope_bytes = 48;
  const std::size_t room = max_bytes - std::min(max_bytes, base::compact(head).size() + envelope_bytes);
  std::string views;
  std::size_t next = start;
  for (const Hit& hit : hits.first(std::min(hits.size(), views_per_page))) {
    Json entry = entry_for(hit);
    std::string text = base::compact(entry);
    if (text.size() > room) text = cut_to_fit(std::move(entry), room);
    if (next > start && views.size() + text.size() >= room) break;
    views.append(next++ > start ? "," : "").append(text);
  }
  if (next < count) head["next_cursor"] = std::to_string(next);
  std::string page = base::compact(head);
  page.pop_back();
  return fmt::format(R"({},"views":[{}]}})", page, views);
}

}  // namespace

std::string list_views(const std::vector<Database*>& databases, const ListRequest& request, const Call& call,
                       audit::Event& event) {
  std::vector<const policy::Catalog*> catalogs;
  catalogs.reserve(databases.size());
  for (const Database* database : databases) catalogs.push_back(&database->catalog());
  const ViewList list(std::move(catalogs));
  const std::optional<std::size_t> start = list.read_cursor(request.cursor);
  if (!start) {
    throw base::Error(Code::invalid_argument, "The cursor is not one that list_views gave.",
                      "Leave it out to start again.");
  }
  const std::vector<std::string> terms = search_terms(request.search);
  const bool is_search = !terms.empty();
  const Survey survey = is_search
                            ? survey_of(databases, 0, list.size(), request.may_describe, call, event)
                            : survey_of(databases, *start, *start + views_per_page, request.with_columns, call, event);
  if (survey.failure && !is_search && std::ranges::none_of(survey.views, &ShownView::facts))
    throw base::Error(*survey.failure);

  Json head{{"status", "ok"}};
  if (survey.failure) head["warnings"] = warnings_of(survey, request);
  Found found;
  std::size_t count = list.size();
  if (is_search) {
    found = search_views(survey.views, terms, request.may_describe ? Reach::all : Reach::names_of_columns);
    base::set_unless_empty(head, "hint", found.hint);
    count = found.hits.size();
  } else {
    for (const ShownView& view : survey.views) found.hits.push_back({&view});
  }
  return page_of(
      std::move(head), std::span(found.hits).subspan(is_search ? std::min(*start, count) : 0), *start, count,
      [&](const Hit& hit) { return entry_of(hit, request, is_search); },
      request.with_columns ? std::min(list.response_bytes(), most_bytes_with_columns) : list.response_bytes());
}

}  // namespace service
