#include "base/os/windows/command_line.h"

#include <sstream>

#include "base/os/user.h"
#include "base/os/windows/win32.h"
#include "base/text.h"

namespace os {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return base::is_any_of(base::ascii_lower(file.extension().string()), extensions);
}

// The clouds' commands, such as az and gcloud, are batch files.
std::optional<fs::path> as_program(const fs::path& stem) {
  for (const char* extension : {"", ".exe", ".com", ".cmd", ".bat"}) {
    const fs::path file = fs::path(stem) += extension;
    std::error_code missing;
    if (has_extension(file, {".exe", ".com", ".cmd", ".bat"}) && is_regular_file(file, missing)) {
      return absolute(file).make_preferred();
    }
  }
  return std::nullopt;
}

// Backslashes are doubled only before a quote.
std::string in_quotes(std::string_view argument) {
  if (!argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string_view::npos) return std::string(argument);
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

// cmd.exe runs it, and no quoting is safe from that.
std::string batch_line(const std::string& words) {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  return '"' + to_utf8(folder) + "\\cmd.exe\" /d /s /c \"" + words + '"';
}

}  // namespace

fs::path find_program(const std::string& name) {
  if (fs::path(name).has_parent_path()) {
    if (const std::optional<fs::path> program = as_program(name)) return *program;
    throw std::runtime_error(name + ": there is no such program");
  }
  std::istringstream folders(read_environment()["PATH"]);
  for (std::string folder; std::getline(folders, folder, ';');) {
    std::erase(folder, '"');
    if (folder.empty()) continue;
    if (const std::optional<fs::path> program = as_program(fs::path(folder) / name)) return *program;
  }
  throw std::runtime_error(name + " is not on PATH");
}

std::wstring command_line(const fs::path& program, const std::vector<std::string>& arguments) {
  const bool is_batch = has_extension(program, {".cmd", ".bat"});
  std::string line = '"' + program.string() + '"';
  for (const std::string& argument : arguments) {
    if (is_batch && argument.find_first_of("\"%&|<>^!\r\n") != std::string::npos) {
      throw std::runtime_error(program.string() + " is a batch file, so no argument may hold any of \" % & | < > ^ !");
    }
    line += ' ' + in_quotes(argument);
  }
  return to_utf16(is_batch ? batch_line(line) : line);
}

}  // namespace os
