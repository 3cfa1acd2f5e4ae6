#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace os {

// By PATH alone, if `name` has no folder: Windows itself would look in the current one first. Throws
// std::runtime_error.
std::filesystem::path find_program(const std::string& name);

// The one text from which `program` will read these arguments back. Throws std::runtime_error if there is none.
std::wstring command_line(const std::filesystem::path& program, const std::vector<std::string>& arguments);

}  // namespace os
