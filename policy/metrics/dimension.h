// A column to group or filter by, as the catalog or a caller names it.
#pragma once

#include <map>
#include <string>

#include "policy/metrics/fragment.h"
#include "policy/metrics/paths.h"

namespace policy {

// view.column, or with the joins to follow from that view between the two: orders.billing_address_id.city.
struct Dimension {
  const View* start = nullptr;
  JoinPath steps;
  std::string column;  // As it was written.

  const View& view() const { return steps.empty() ? *start : steps.back().target(); }
  // Whether both end in the same column, by whatever path.
  bool ends_like(const Dimension& other) const;
  bool operator==(const Dimension& other) const {
    return start == other.start && steps == other.steps && ends_like(other);
  }
};

// A part needs double quotes only if it has a dot. Throws INVALID_ARGUMENT.
NameParts split_name(std::string_view text);

bool same_but_for_case(std::string_view a, std::string_view b);

// A bare column is one of `home`. Throws INVALID_ARGUMENT, also for a bare one without a home.
Dimension dimension_named(const NameParts& parts, const Views& views, const View* home = nullptr);

// As a caller can write it.
std::string spelling_of(const Dimension& dimension, const Views& views);

// Finds the one path from a metric's view to a dimension, and remembers it.
class PathFinder {
 public:
  explicit PathFinder(const Views& views) : views_(views) {}

  // Throws INVALID_ARGUMENT if there is none, or more than one.
  JoinPath path(const Metric& metric, const Dimension& dimension);

 private:
  const std::vector<JoinPath>& paths(const View& from, const View& to);
  Dimension choice_of(const View& from, JoinPath path, const Dimension& asked);

  const Views& views_;
  std::map<std::pair<const View*, const View*>, std::vector<JoinPath>> known_;
};

}  // namespace policy
