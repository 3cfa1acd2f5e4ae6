// How metrics are put to a model, within a size that does not grow with their number.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/catalog/catalog.h"

namespace policy {

// Its name and meaning, and what it can be asked by, in one line.
std::string summary_of(const Metric& metric);

// As many as fit, and then how many more there are.
std::string listed_within(std::size_t bytes, const std::vector<std::string>& items, std::string_view separator);

// For a name that no metric has: the metrics that are spelled like it or have its words, or else the first ones.
std::string hint_on_metrics(std::string_view typed, const Catalog& catalog);

}  // namespace policy
