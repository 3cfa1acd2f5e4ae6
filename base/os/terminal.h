#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

namespace os {

// The device through which to write to the terminal that is standard input, if it is one.
std::optional<std::filesystem::path> input_terminal();

bool standard_output_is_a_terminal();
bool standard_error_is_a_terminal();

// Whether a line, or the end of standard input, came in time.
bool await_typed_line(std::chrono::milliseconds longest);

}  // namespace os
