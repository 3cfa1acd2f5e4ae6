// What every fuzz target shares. It is included once in each program, which defines fuzz::check.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace fuzz {

// Aborts, or lets an exception escape, when a property fails on this input.
void check(const std::string& input);

inline void require(bool holds, const char* property, std::string_view evidence = {}) {
  if (holds) return;
  std::fprintf(stderr, "It is not so that %s: %s\n", property, std::string(evidence).c_str());
  std::abort();
}

}  // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::check(std::string(data, data + size));
  return 0;
}
