// Tools' JSON Schemas, in the plain subset that every client takes: flat, one type each, and no numeric enum.
#pragma once

#include <string>

#include "server/service/tools.h"

namespace api {

std::string input_schema(const service::Tool& tool);
std::string output_schema(const service::Tool& tool, const policy::Catalog& catalog);

}  // namespace api
