#include "base/os/standard_output.h"

#include <iostream>

namespace os {
namespace {

class FileBuffer final : public std::streambuf {
 public:
  explicit FileBuffer(std::FILE* file) : file_(file) {}

 private:
  int overflow(int byte) override { return byte == EOF ? 0 : std::fputc(byte, file_); }
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    return static_cast<std::streamsize>(std::fwrite(bytes, 1, static_cast<std::size_t>(count), file_));
  }
  int sync() override { return std::fflush(file_); }

  std::FILE* file_;
};

}  // namespace

void reserve_standard_output() {
  std::FILE* file = move_standard_output();
  if (file == nullptr) return;  // Then nothing can be written to it anyway.
  static FileBuffer buffer(file);
  std::cout.rdbuf(&buffer);
}

}  // namespace os
