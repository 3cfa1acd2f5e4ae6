// Tools' JSON Schemas, in the plain subset that every client takes: flat, one type each, and no numeric enum.
#pragma once

#include <string>

#include "server/service/tools.h"

namespace service {

std::string input_schema(const Tool& tool);
std::string output_schema(const Tool& tool, const policy::Catalog& catalog);

}  // namespace service
