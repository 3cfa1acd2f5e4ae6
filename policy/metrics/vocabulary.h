#pragma once

#include <map>
#include <optional>

#include "policy/metrics/compiler.h"
#include "policy/metrics/dimension.h"
#include "policy/metrics/grouped_rows.h"

namespace policy {

// What the names in `by` and `where` mean for the metrics of one request. Each method throws INVALID_ARGUMENT.
class Vocabulary {
 public:
  // Of the metrics that were asked for, and of those that their formulas name.
  Vocabulary(const std::vector<const Metric*>& asked, const Catalog& catalog, const FactSource& facts_of);

  const std::vector<const Metric*>& metrics() const { return metrics_; }
  // Those of them that are no formula.
  const std::vector<const Metric*>& aggregates() const { return aggregates_; }
  // Whether a caller may name only the `dimensions` of some metric.
  bool is_restricted() const { return !restrictions_.empty(); }

  // One meaning for all the metrics.
  Dimension dimension(const NameParts& parts);

  // As a caller named it, and so only if it is allowed.
  Reached reach_asked(const Metric& aggregate, const Dimension& dimension);
  // As the catalog names it.
  Reached reach(const Metric& aggregate, const Dimension& dimension);
  Reached reach_period(const Metric& aggregate, const std::string& period);

 private:
  // The dimensions that one metric allows, for itself or an aggregate below it.
  struct Restriction {
    const Metric* owner;
    const Metric* aggregate;
    std::vector<Dimension> allowed;
  };

  void add(const Metric& metric, std::vector<const Metric*> above);
  void restrict(const Metric& owner, const Metric& aggregate);
  [[noreturn]] void refuse(const std::string& name, const Restriction& restriction) const;
  Dimension listed(const NameParts& parts) const;
  Dimension bare(const std::string& column);
  Dimension only_one(const std::string& column, const std::vector<Dimension>& candidates) const;
  void load_columns(std::vector<const View*> views);
  std::optional<std::string> stored_name(const View& view, const std::string& column);

  const Catalog& catalog_;
  const FactSource& facts_of_;
  PathFinder paths_;
  std::vector<const Metric*> metrics_;
  std::vector<const Metric*> aggregates_;
  std::vector<Restriction> restrictions_;
  std::map<const View*, std::vector<std::string>> columns_;
};

}  // namespace policy
