#pragma once

#include <cstddef>
#include <filesystem>

namespace os {

// Call it first in `main`. Afterwards the three standard streams are open, standard output is reserved, and a write to
// a closed pipe fails like any other. False if the process cannot go on.
bool prepare_process();

// Runs no destructor and waits for no thread.
[[noreturn]] void end_process(int status);

// Throws std::exception.
std::filesystem::path program_path();

std::size_t max_open_files();

// For after work that freed much, which other threads could not reuse.
void release_free_memory();

// From the environment that libraries and child processes see.
void unset_variable(const char* name);

}  // namespace os
