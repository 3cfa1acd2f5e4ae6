#pragma once

// Every sanitizer's runtime defines it.
extern "C" [[gnu::weak]] void __sanitizer_print_stack_trace();

namespace test {

// If so, the size of the program's memory says nothing about the program.
inline bool is_sanitized() { return __sanitizer_print_stack_trace != nullptr; }

}  // namespace test
