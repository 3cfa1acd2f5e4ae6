#include <fmt/core.h>

#include "base/text.h"
#include "policy/load/catalog_sections.h"
#include "policy/metrics/compiler.h"
#include "policy/metrics/definitions.h"
#include "policy/metrics/dimension.h"

namespace policy {
namespace {

using base::Yaml;

// Reports what `work` throws as a mistake in `value`.
void blame(const Yaml& value, const std::function<void()>& work) {
  try {
    work();
  } catch (const base::Error& error) {
    value.fail(base::trimmed(error.message + ' ' + error.hint));
  }
}

Metric read_metric(const Yaml& entry, const Catalog& catalog) {
  entry.expect_keys({"name", "description", "view", "sql", "formula", "time", "always_by", "dimensions"});
  Metric metric{.name = entry.required("name").text(),
                .description = entry["description"].text(),
                .sql = entry["sql"].text(),
                .formula = entry["formula"].text(),
                .time = entry["time"].text(),
                .always_by = entry["always_by"].texts()};
  blame(entry["name"], [&] { require_new_metric_name(metric.name, catalog); });
  if (entry.has("dimensions")) metric.dimensions = entry["dimensions"].texts();
  if (const Yaml& view = entry["view"]) blame(view, [&] { metric.view = &catalog.views.require(read_name(view)); });
  const bool is_aggregate = metric.view != nullptr && !metric.sql.empty() && metric.formula.empty();
  const bool is_formula = metric.view == nullptr && metric.sql.empty() && !metric.formula.empty();
  if (!is_aggregate && !is_formula) entry.fail(R"(a metric has either "view" and "sql", or "formula")");
  if (is_formula && entry["time"]) entry["time"].fail("a formula has no time of its own: each of its metrics has one");
  return metric;
}

// A formula is written out in full wherever it is used, so it must come to an end, and soon.
class FormulaCheck {
 public:
  FormulaCheck(const Yaml& list, const Catalog& catalog) : list_(list), catalog_(catalog) {}

  // How many names it has, with those of the formulas that it names.
  std::size_t size_of(const Metric& metric) {
    constexpr std::size_t most_terms = 200;
    if (metric.view != nullptr) return 0;
    if (const auto known = sizes_.find(&metric); known != sizes_.end()) return known->second;
    const Yaml& text = list_.items()[static_cast<std::size_t>(&metric - catalog_.metrics.data())]["formula"];
    if (const auto first = std::ranges::find(open_, metric.name); first != open_.end()) {
      text.fail(
          fmt::format("these formulas form a cycle: {} → {}", base::join({first, open_.end()}, " → "), metric.name));
    }
    std::vector<const Metric*> terms;
    blame(text, [&] { terms = Formula(metric, catalog_).terms(); });
    open_.push_back(metric.name);
    std::size_t size = terms.size();
    for (const Metric* term : terms) size += open_.size() > most_terms ? most_terms : size_of(*term);
    open_.pop_back();
    if (size > most_terms) text.fail(fmt::format("written out, this formula names more than {} metrics", most_terms));
    return sizes_[&metric] = size;
  }

 private:
  const Yaml& list_;
  const Catalog& catalog_;
  std::vector<std::string> open_;
  std::map<const Metric*, std::size_t> sizes_;
};

void check_columns(const Yaml& entry, const Metric& metric, const Catalog& catalog, PathFinder& paths) {
  const View* home = home_of(metric, catalog);
  const auto check = [&](const Yaml& name) {
    blame(name, [&] {
      const Dimension dimension = dimension_named(split_name(name.text()), catalog.views, home);
      if (!dimension.view().shows(dimension.column) && !dimension.view().shows(base::ascii_lower(dimension.column)))
        name.fail(fmt::format("{} is not a column that {} shows", dimension.column, dimension.view().name));
      if (metric.view != nullptr) paths.path(metric, dimension);
    });
  };
  if (entry["time"]) check(entry["time"]);
  for (const char* key : {"always_by", "dimensions"}) std::ranges::for_each(entry[key].items(), check);
}

}  // namespace

void read_metrics(const Yaml& file, Catalog& catalog) {
  const Yaml& list = file["metrics"];
  for (const Yaml& entry : list.items()) catalog.metrics.push_back(read_metric(entry, catalog));
  if (catalog.metrics.empty()) return;

  FormulaCheck formulas(list, catalog);
  for (const Metric& metric : catalog.metrics) formulas.size_of(metric);
  PathFinder paths(catalog.views);
  for (std::size_t i = 0; i < catalog.metrics.size(); ++i) {
    const Metric& metric = catalog.metrics[i];
    if (metric.view != nullptr) blame(list.items()[i]["sql"], [&] { Aggregate(metric, catalog).sql(); });
    check_columns(list.items()[i], metric, catalog, paths);
  }
  for (const char* section : {"queries", "actions"}) {
    for (const Yaml& tool : file[section].items()) {
      if (tool["name"].text() == metrics_tool_name)
        tool["name"].fail(fmt::format("with metrics, there is already a tool named {}", metrics_tool_name));
    }
  }
}

}  // namespace policy
