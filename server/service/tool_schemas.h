// Tools' JSON Schemas, in the plain subset that every client takes: flat, one type each, and no numeric enum.
#pragma once

#include <string>
#include <vector>

#include "policy/catalog/catalog.h"

namespace service {

std::string input_schema(const std::vector<policy::Parameter>& parameters);

// Of each kind of result.
std::string views_schema(bool with_databases);
std::string description_schema();
std::string rows_schema(const std::vector<const policy::Catalog*>& catalogs);
std::string rows_or_plan_schema(const std::vector<const policy::Catalog*>& catalogs);
std::string action_schema();

}  // namespace service
