#include "server/service/views/description.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "policy/metrics/definitions.h"
#include "policy/metrics/summary.h"

namespace service {
namespace {

using base::Code;
using base::Json;

constexpr std::size_t most_joins = 20;
constexpr std::size_t most_further_views = 30;

Json column_entry(const ShownColumn& column, const ShownView& shown) {
  Json entry{{"name", column.name}, {"type", column.facts->declared_type}};
  // A view's columns have no constraints, so nothing is known of them.
  const bool is_stored = !shown.facts()->is_plain_view && shown.view().sql.empty() && !column.is_masked;
  if (is_stored) entry["nullable"] = !column.facts->is_not_null;
  if (is_stored && column.facts->is_indexed) entry["indexed"] = true;
  if (column.is_masked) entry["masked"] = true;
  base::set_unless_empty(entry, "description", std::string(column.description));
  base::set_unless_empty(entry, "values", std::vector(column.values.begin(), column.values.end()));
  const policy::ColumnNotes* notes = shown.view().notes_on(column.name);
  if (notes != nullptr && shown.shows_all({notes->unit_column})) entry["unit_column"] = notes->unit_column;
  return entry;
}

void add_keys(Json& description, const ShownView& shown) {
  if (shown.shows_all(shown.view().key)) base::set_unless_empty(description, "key", shown.view().key);
  for (const std::vector<std::string>& key : shown.view().unique) {
    if (shown.shows_all(key)) description["unique"].push_back(key);
  }
}

// A view's own joins are all listed, so each that is left out here can be found at its other end.
void add_joins(Json& description, const ShownView& shown) {
  Json joins = Json::array();
  std::size_t further_joins = 0;
  std::vector<std::string> further_views;
  for (const policy::Join* join : shown.joins()) {
    const bool is_from_here = join->from == &shown.view();
    if (is_from_here || joins.size() < most_joins) {
      const char* direction = is_from_here ? "many_to_one" : "one_to_many";
      joins.push_back({{"view", (is_from_here ? join->to : join->from)->name},
                       {"cardinality", join->is_one_to_one() ? "one_to_one" : direction},
                       {"on", join->condition()}});
    } else {
      ++further_joins;
      if (further_views.size() <= most_further_views) base::add_once(further_views, join->from->name);
    }
  }
  base::set_unless_empty(description, "joins", joins);
  if (further_joins == 0) return;
  description["more_joins"] = fmt::format("{} more, which describe_view shows on the other view: {}", further_joins,
                                          base::join(further_views, ", ", most_further_views));
}

Json metric_entry(const policy::Metric& metric) {
  Json entry{{"name", metric.name}};
  base::set_unless_empty(entry, "description", metric.description);
  base::set_unless_empty(entry, "sql", metric.sql);
  base::set_unless_empty(entry, "formula", metric.formula);
  base::set_unless_empty(entry, "time", metric.time);
  base::set_unless_empty(entry, "always_by", metric.always_by);
  if (metric.dimensions) entry["dimensions"] = *metric.dimensions;
  return entry;
}

// Its own aggregates, and the formulas that rest on one. Past a size they are only named, and then only counted.
void add_metrics(Json& description, const ShownView& shown) {
  constexpr std::size_t room_for_entries = 4096;
  constexpr std::size_t room_for_names = 1024;
  const policy::MetricsByView metrics = policy::metrics_by_view(shown.catalog());
  std::size_t size = 0;
  std::vector<std::string> further;
  for (auto [each, end] = metrics.equal_range(&shown.view()); each != end; ++each) {
    Json entry = metric_entry(*each->second);
    size += base::compact(entry).size();
    if (size <= room_for_entries) {
      description["metrics"].push_back(std::move(entry));
    } else {
      further.push_back(each->second->name);
    }
  }
  base::set_unless_empty(description, "more_metrics", policy::listed_within(room_for_names, further, ", "));
}

// Drops items from the ends of the lists, the least needed first.
void shorten(Json& description, std::size_t limit) {
  description["truncated"] = true;
  description["warnings"] =
      Json::array({{{"code", name_of(base::WarningCode::truncated)},
                    {"message", "This description passed the response limit, and its lists were cut short."}}});
  description.erase("more_joins");
  description.erase("more_metrics");
  std::size_t size = base::compact(description).size();
  for (const char* key : {"examples", "metrics", "joins", "columns"}) {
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

const policy::View& view_named(const policy::Catalog& catalog, std::string_view name) {
  const std::optional<policy::Name> parsed = policy::parse_name(name);
  if (!parsed || catalog.views.named(*parsed).empty()) {
    const policy::Name literal{.name = base::abbreviate(name)};
    if (!parsed || !catalog.views.named(literal).empty()) return catalog.views.require(literal);
  }
  return catalog.views.require(*parsed);
}

std::string describe_view(const ShownView& shown) {
  const policy::View& view = shown.view();
  const policy::ViewFacts& facts = *shown.facts();
  Json result{{"status", "ok"}, {"name", view.name}};
  base::set_unless_empty(result, "description", std::string(shown.description()));
  base::set_unless_empty(result, "grain", view.grain);
  if (facts.estimated_rows && !facts.has_closed_table && !shown.catalog().tenant) {
    result["estimated_rows"] = *facts.estimated_rows;
  }
  add_keys(result, shown);
  result["columns"] = Json::array();
  for (const ShownColumn& column : shown.columns()) result["columns"].push_back(column_entry(column, shown));
  add_joins(result, shown);
  add_metrics(result, shown);
  for (const policy::Example& example : view.examples) {
    result["examples"].push_back({{"question", example.question}, {"sql", example.sql}});
  }
  const std::size_t limit = shown.catalog().limits.response_bytes;
  if (base::compact(result).size() > limit) shorten(result, limit);
  return base::compact(result);
}

}  // namespace service
