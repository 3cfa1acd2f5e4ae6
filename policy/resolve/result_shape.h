#pragma once

#include <string_view>
#include <vector>

#include "policy/schema/facts.h"

namespace policy {

// What a built-in function returns for arguments of these shapes. A test holds this against pg_proc.
Shape builtin_result_shape(std::string_view function, const std::vector<Shape>& arguments);

}  // namespace policy
