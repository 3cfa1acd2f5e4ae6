#include "server/cli/print_csv.h"

#include <iostream>

#include "base/os/terminal.h"
#include "base/text.h"
#include "server/cli/print_result.h"
#include "server/cli/process/terminal.h"
#include "server/service/results.h"

namespace cli {
namespace {

// A spreadsheet runs such a cell, even in quotes.
bool starts_like_a_formula(std::string_view text) {
  if (text.find_first_of("\t\r\n") == 0) return true;
  constexpr std::u32string_view blanks = U" \t\r\n\v\f\u00A0\u3000\uFEFF";
  constexpr std::u32string_view signs = U"=+-@＝＋－＠";
  while (!text.empty()) {
    const char32_t code = base::take_character(text).code;
    if (!base::contains(blanks, code)) return base::contains(signs, code);
  }
  return false;
}

bool is_number_in(const database::ResultColumn& column, std::string_view text) {
  using Scalar = database::Encoding::Scalar;
  const bool holds_numbers = column.encoding.scalar == Scalar::integer || column.encoding.scalar == Scalar::floating ||
                             column.type == "numeric" || column.type.starts_with("numeric(");
  return holds_numbers && text.find_first_not_of("0123456789.e+-") == std::string_view::npos;
}

std::string text_field(const std::string& text) {
  std::string inert = starts_like_a_formula(text) ? '\'' + text : text;
  // In some locales a spreadsheet splits at semicolons or tabs. Empty text is quoted to tell it from NULL.
  if (!inert.empty() && inert.find_first_of(",\";\t\r\n") == std::string::npos) return inert;
  std::string field = "\"";
  for (const char c : inert) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

void print_csv_line(const std::vector<std::string>& fields) {
  static const bool is_on_screen = os::standard_output_is_a_terminal();
  std::string line = base::join(fields, ",");
  if (line.empty() && !fields.empty()) line = "\"\"";  // Readers skip a blank line.
  std::cout << (is_on_screen ? printable(line) : line) << '\n';
}

}  // namespace

void print_csv(const service::Reply& reply) {
  if (reply.refusal() != nullptr) return print_error(reply.refusal()->error);
  const std::vector<database::ResultColumn>& columns = reply.rows()->columns();
  std::vector<std::string> fields(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) fields[i] = text_field(columns[i].name);
  print_csv_line(fields);
  for (const service::Cells& row : service::cells_of(*reply.rows())) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      fields[i] = row[i].value_or("");
      if (row[i] && !is_number_in(columns[i], *row[i])) fields[i] = text_field(*row[i]);
    }
    print_csv_line(fields);
  }
  for (const base::Warning& warning : reply.warnings()) {
    std::cerr << name_of(warning.code) << ": " << printable(warning.message) << '\n';
  }
}

}  // namespace cli
