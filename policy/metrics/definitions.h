// What a metric's `sql` or `formula` says. Each constructor throws base::Error for one that cannot be a metric.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "policy/metrics/fragment.h"

namespace policy {

// In any case of letters; null if there is none.
const Metric* find_metric(const Catalog& catalog, std::string_view name);

// Throws base::Error unless a further metric of the catalog can have this name.
void require_new_metric_name(const std::string& name, const Catalog& catalog);

class Aggregate {
 public:
  Aggregate(const Metric& metric, const Catalog& catalog);

  // With each column qualified by the view's bare name.
  std::string sql() const;
  // Of `column`, which holds this aggregate in at most one row of each group: that value, or what stands for none.
  std::string picked_from(const std::string& column) const;
  // If not, it rests on an allowed function, which only PostgreSQL can tell from an aggregate.
  bool is_built_in() const { return is_built_in_; }
  // Then it needs no parentheses beside an operator.
  bool is_one_call() const { return fragment_.root()["funcformat"].text() == "COERCE_EXPLICIT_CALL"; }
  bool has_subquery() const { return fragment_.has_subquery(); }

 private:
  const View* view_;
  Fragment fragment_;
  bool is_built_in_;
};

class Formula {
 public:
  using MetricWriter = std::function<std::string(const Metric&)>;

  Formula(const Metric& metric, const Catalog& catalog);

  // The metrics that it names, as often as it does.
  const std::vector<const Metric*>& terms() const { return terms_; }
  // Its divisions are exact, and give NULL for a zero. `write` must give what can stand beside any operator.
  std::string sql(const MetricWriter& write) const;

 private:
  Fragment fragment_;
  std::vector<const Metric*> terms_;  // One for each of the fragment's columns.
};

// Each view's aggregates, and the formulas that rest on one. The catalog's formulas must have no cycle.
using MetricsByView = std::multimap<const View*, const Metric*>;
MetricsByView metrics_by_view(const Catalog& catalog);

// The view whose columns the metric's own keys may name bare; null for a formula over several.
const View* home_of(const Metric& metric, const Catalog& catalog);

}  // namespace policy
