#include "tests/support/paths.h"

namespace test {

const char* const source_folder = SOURCE_DIR;
const char* const program_path = PROGRAM;

}  // namespace test
