#include "server/database/execute/shown_cost.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace database {
namespace {

double in_units_of(double unit, double cost, double max_cost) {
  const double units = cost > max_cost ? std::ceil(cost / unit) : std::floor(cost / unit);
  return std::min(units * unit, std::numeric_limits<double>::max());
}

}  // namespace

bool estimates_betray(const policy::Catalog& catalog, const std::vector<const policy::View*>& views) {
  return catalog.tenant || std::ranges::any_of(views, [](const policy::View* view) {
           return !view->where.empty() || !view->sql.empty();
         });
}

double rough_cost(double cost, const policy::Catalog& catalog) {
  return in_units_of(cost >= 1 ? std::pow(10, std::floor(std::log10(cost))) : 1, cost, catalog.limits.max_cost);
}

double shown_cost(double cost, const policy::Catalog& catalog, const std::vector<const policy::View*>& views) {
  return estimates_betray(catalog, views) ? rough_cost(cost, catalog) : in_units_of(1, cost, catalog.limits.max_cost);
}

}  // namespace database
