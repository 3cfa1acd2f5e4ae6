#include "base/os/standard_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

namespace os {
namespace {

int reserved = STDOUT_FILENO;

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
  reserved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  std::FILE* file = fdopen(reserved, "w");
  if (file == nullptr) return;  // Then nothing can be written to it anyway.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  static FileBuffer buffer(file);
  std::cout.rdbuf(&buffer);
}

Handle standard_output() { return reserved; }

}  // namespace os
