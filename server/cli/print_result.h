#pragma once

#include <string>

namespace cli {

// For a person: a result object as tables and warnings on stdout, or an error object on stderr.
void print_result(const std::string& json);

}  // namespace cli
