// Windows cannot wait for a client's pipes to be ready, so reads and writes block, and are cancelled.
#include "base/os/stream.h"

#include "base/os/non_linux/stream_waits.h"
#include "base/os/windows/win32.h"

namespace os {

std::optional<std::size_t> read_some(Handle input, std::span<char> buffer) {
  DWORD count = 0;
  return ReadFile(native(input), buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr) ? count : 0;
}

void write_to_standard_error(std::string_view bytes) { write_whole(handle_of(GetStdHandle(STD_ERROR_HANDLE)), bytes); }

Output::Output(Handle output) : output_(output) {}

Output::~Output() = default;

bool Output::write(std::string_view bytes) {
  if (!is_closed_ && write_whole(output_, bytes)) return true;
  is_closed_ = true;
  return false;
}

void Output::close() {
  is_closed_ = true;
  CancelIoEx(native(output_), nullptr);
}

void await_input(Handle, const Wakeup&) {}

void interrupt_read(Handle input) { CancelIoEx(native(input), nullptr); }

bool await_closed_output(Handle, const Wakeup&) { return false; }

}  // namespace os
