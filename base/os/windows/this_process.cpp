#include "base/os/this_process.h"

#include <fcntl.h>
#include <io.h>

#include <cstdlib>
#include <limits>

#include "base/os/standard_output.h"
#include "base/os/stream.h"
#include "base/os/windows/win32.h"

namespace os {
namespace {

UINT code_page_of_the_shell = 0;
Handle reserved = no_handle;

}  // namespace

bool prepare_process() {
  // program.manifest asks for it. Arguments, variables and paths are then UTF-8 in the libraries too.
  if (GetACP() != CP_UTF8) {
    write_to_standard_error("mcp-readonly-sql: it needs Windows 10 version 1903, Windows Server 2022, or later\n");
    return false;
  }
  code_page_of_the_shell = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  reserve_standard_output();
  _setmode(_fileno(stderr), _O_BINARY);
  WSADATA sockets{};
  return WSAStartup(MAKEWORD(2, 2), &sockets) == 0;
}

std::FILE* move_standard_output() {
  const int moved = _dup(_fileno(stdout));
  if (moved < 0) return nullptr;
  _setmode(moved, _O_BINARY);
  reserved = static_cast<Handle>(_get_osfhandle(moved));
  _dup2(_fileno(stderr), _fileno(stdout));
  return _fdopen(moved, "wb");
}

// As bytes: the C library's text mode, which ends at Ctrl+Z, is not in the way.
Handle standard_input() { return handle_of(GetStdHandle(STD_INPUT_HANDLE)); }

Handle standard_output() { return reserved; }

// _Exit would still run the libraries' last code, with their threads gone.
void end_process(int status) {
  SetConsoleOutputCP(code_page_of_the_shell);
  TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
  std::_Exit(status);
}

std::filesystem::path program_path() {
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), UNICODE_STRING_MAX_CHARS));
  if (path.empty()) throw_last_error("cannot tell where the program is");
  return path;
}

std::size_t max_open_files() { return std::numeric_limits<std::size_t>::max(); }

void release_free_memory() {}

void unset_variable(const char* name) { _putenv_s(name, ""); }

}  // namespace os
