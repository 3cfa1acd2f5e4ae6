#pragma once

#include <string>
#include <vector>

#include "policy/resolve/resolution.h"

namespace cli {

// A constant in a statement, and the parameter that can take its place without changing what the statement means.
struct Constant {
  std::size_t offset = 0;
  std::string spelling;
  policy::Parameter parameter;  // Named after its column, so several may share a name.
  std::string suffix;           // Such as "_from", for one end of a range.
};

// In the order of the text. A string has the type of its column, so without a resolution none is offered.
std::vector<Constant> replaceable_constants(const policy::Statement& statement, const policy::Resolution* resolution);

// With $1, $2, … in their places.
std::string with_parameters(const std::string& sql, const std::vector<Constant>& constants);

}  // namespace cli
