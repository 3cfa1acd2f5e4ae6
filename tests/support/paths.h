#pragma once

namespace test {

extern const char* const source_folder;
extern const char* const program_path;

}  // namespace test
