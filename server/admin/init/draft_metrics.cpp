#include "server/admin/init/draft_metrics.h"

#include <fmt/core.h>

#include "server/admin/dbt/metrics.h"
#include "server/admin/init/yaml_text.h"

namespace admin {

void add_dbt_metrics(const DbtManifest& manifest, const std::vector<Entry>& entries, Draft& draft) {
  std::vector<policy::View> views;
  views.reserve(entries.size());
  for (const Entry& entry : entries)
    views.push_back({.id = entry.relation->name, .name = entry.relation->sql_name(), .show = entry.shown});
  const policy::Catalog catalog{.views = policy::Views(std::move(views))};
  DbtMetrics metrics = import_dbt_metrics(manifest, catalog);

  if (!metrics.left_out.empty()) draft.yaml += "\n# Of dbt's metrics, these were left out:\n";
  for (const std::string& note : metrics.left_out) draft.yaml += fmt::format("#   {}\n", yaml_scalar(note));
  draft.metrics_left_out = std::move(metrics.left_out);
  if (!metrics.imported.empty()) draft.yaml += "\nmetrics:\n";
  for (const policy::Metric& metric : metrics.imported) {
    draft.yaml += fmt::format("  - name: {}\n", yaml_scalar(metric.name));
    const auto add = [&](std::string_view key, const std::string& value) {
      if (!value.empty()) draft.yaml += fmt::format("    {}: {}\n", key, yaml_scalar(value));
    };
    add("description", metric.description);
    add("view", metric.view != nullptr ? metric.view->name : "");
    add("sql", metric.sql);
    add("time", metric.time);
    add("formula", metric.formula);
  }
}

}  // namespace admin
