#include "base/os/terminal.h"

#include <future>
#include <iostream>
#include <thread>

#include "base/os/windows/win32.h"

namespace os {
namespace {

bool is_console(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode);
}

}  // namespace

std::optional<std::filesystem::path> input_terminal() {
  if (!is_console(STD_INPUT_HANDLE)) return std::nullopt;
  return "CONOUT$";
}

bool standard_output_is_a_terminal() { return is_console(STD_OUTPUT_HANDLE); }

// One that takes escape sequences, which the old console does only when it is told to.
bool standard_error_is_a_terminal() {
  const HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

// The console shows and edits what is typed only while a read is under way.
bool await_typed_line(std::chrono::milliseconds longest) {
  static std::future<void> typed;
  if (!typed.valid()) {
    std::packaged_task<void()> read([] { std::cin.peek(); });
    typed = read.get_future();
    std::thread(std::move(read)).detach();
  }
  if (typed.wait_for(longest) != std::future_status::ready) return false;
  typed.get();
  return true;
}

}  // namespace os
