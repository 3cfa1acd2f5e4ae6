#include "policy/metrics/definitions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/metrics/dimension.h"
#include "policy/metrics/periods.h"

namespace policy {
namespace {

std::vector<const View*> views_of(const Metric& metric, const Catalog& catalog) {
  if (metric.view != nullptr) return {metric.view};
  std::vector<const View*> views;
  const Formula formula(metric, catalog);
  for (const Metric* term : formula.terms()) {
    for (const View* view : views_of(*term, catalog)) base::add_once(views, view);
  }
  return views;
}

}  // namespace

const Metric* find_metric(const Catalog& catalog, std::string_view name) {
  const auto found =
      std::ranges::find_if(catalog.metrics, [&](const Metric& metric) { return same_but_for_case(metric.name, name); });
  return found == catalog.metrics.end() ? nullptr : &*found;
}

void require_new_metric_name(const std::string& name, const Catalog& catalog) {
  constexpr std::size_t longest = 63;  // It names a column.
  const auto refuse = [](std::string why) { throw base::Error(base::Code::invalid_argument, std::move(why)); };
  const std::string lower = base::ascii_lower(name);
  if (name.empty() || name.size() > longest || (name[0] >= '0' && name[0] <= '9') ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    refuse(fmt::format("A metric's name has up to {} of A-Z, a-z, 0-9 and _, a letter first.", longest));
  }
  if (is_period(lower)) refuse(name + " is a period, so it cannot name a metric.");
  if (find_metric(catalog, name) != nullptr) refuse(fmt::format("There is already a metric named {}.", name));
}

MetricsByView metrics_by_view(const Catalog& catalog) {
  MetricsByView metrics;
  for (const Metric& metric : catalog.metrics) {
    for (const View* view : views_of(metric, catalog)) metrics.emplace(view, &metric);
  }
  return metrics;
}

const View* home_of(const Metric& metric, const Catalog& catalog) {
  const std::vector<const View*> views = views_of(metric, catalog);
  return views.size() == 1 ? views.front() : nullptr;
}

}  // namespace policy
