#include "server/cli/process/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "base/text.h"

namespace cli {
namespace {

bool is_control(char32_t character) {
  return character < 0x20 || (character >= 0x7F && character <= 0x9F) || (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [bytes, code] = base::take_character(text);
    if (is_control(code)) {
      shown += code == '\n' ? "\\n" : code == '\t' ? "\\t" : fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      shown += bytes;
    }
  }
  return shown;
}

void print_table(std::ostream& out, std::vector<std::vector<std::string>> rows) {
  constexpr std::size_t widest_padded = 60;
  std::vector<std::size_t> widths(rows.at(0).size());
  for (auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::clamp(base::count_characters(row[i]), widths[i], widest_padded);
    }
  }
  auto& rule = *rows.emplace(rows.begin() + 1);
  for (const std::size_t width : widths) rule.emplace_back(width, '-');
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < widths.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace cli
