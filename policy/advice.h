// Warnings of a wrong answer. They are a pure function of the resolved statement and the catalog, never refuse a
// query, and are left out where the catalog says too little to know.
#pragma once

#include <vector>

#include "policy/error.h"
#include "policy/resolution.h"

namespace policy {

std::vector<Warning> advise(const Resolution& resolution);

// Its three parts.
std::vector<Warning> find_fan_outs(const Resolution& resolution);
std::vector<Warning> find_unknown_values(const Resolution& resolution);
std::vector<Warning> find_undeclared_joins(const Resolution& resolution);

// Outputs on which no two rows agree, by the same reasoning; none unless the catalog's keys prove it.
std::vector<std::size_t> proven_key(const Resolution& resolution);

}  // namespace policy
