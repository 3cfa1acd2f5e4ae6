#include "server/database/execute/shown_cost.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace database {

bool estimates_betray(const policy::Catalog& catalog, const std::vector<const policy::View*>& views) {
  return catalog.tenant || std::ranges::any_of(views, [](const policy::View* view) {
           return !view->where.empty() || !view->sql.empty();
         });
}

double shown_cost(double cost, const policy::Catalog& catalog, const std::vector<const policy::View*>& views) {
  const double unit = cost >= 1 && estimates_betray(catalog, views) ? std::pow(10, std::floor(std::log10(cost))) : 1;
  const double units = cost > catalog.limits.max_cost ? std::ceil(cost / unit) : std::floor(cost / unit);
  return std::min(units * unit, std::numeric_limits<double>::max());
}

}  // namespace database
