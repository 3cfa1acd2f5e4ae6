// day, week, month, quarter and year.
#pragma once

#include <string>
#include <string_view>

#include "policy/bind/expression.h"

namespace policy {

bool is_period(std::string_view name);

// The date of the first day of the period in which `time` lies.
std::string period_sql(std::string_view period, const std::string& time);

// Throws INVALID_ARGUMENT if `comparison` sets the period against what is no date, or can never equal it.
void require_fitting_dates(const Expr& comparison, std::string_view period);

// `exact`, the SQL of a condition such as month >= '2026-01-01', with bounds on `time` itself. An index can serve
// those, and the period is worked out only near them.
std::string bounded_sql(std::string exact, const Expr& comparison, std::string_view period, const std::string& time);

}  // namespace policy
