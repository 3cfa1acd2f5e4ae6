#include "server/agent/table.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "server/service/results.h"

namespace agent {
namespace {

using Column = std::vector<Cell>;

bool is_number_type(const std::string& type) {
  return type.starts_with("numeric") ||
         base::is_any_of(type, {"smallint", "integer", "bigint", "real", "double precision"});
}

// One spelling for a value. Past six decimals it is the product of a division, whose last digits depend on the types
// that were used, so twelve significant digits are kept.
std::string plain_number(std::string text) {
  constexpr std::size_t exact_decimals = 6;
  constexpr int significant_digits = 12;
  if (text.starts_with('+') && base::Decimal::parse(text.substr(1))) text.erase(0, 1);
  if (!base::Decimal::parse(text)) return text;
  const std::optional<double> number = base::parse_double(text);
  if (number == 0) return "0";
  const bool has_exponent = text.find_first_of("eE") != std::string::npos;
  if (!number && has_exponent) return text;
  const std::size_t point = text.find('.');
  const bool is_long = point != std::string::npos && text.find_last_not_of('0') - point > exact_decimals;
  if (number && (is_long || has_exponent)) {
    const int whole_digits = static_cast<int>(std::floor(std::log10(std::abs(*number)))) + 1;
    text = fmt::format("{:.{}f}", *number, std::max(significant_digits - whole_digits, 0));
  }
  if (text.find('.') != std::string::npos) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string plain_value(const std::string& text, const std::string& type) {
  if (is_number_type(type)) return plain_number(text);
  if (type == "boolean") return base::ascii_lower(text);
  if (!type.ends_with("[]") && !base::is_any_of(type, {"json", "jsonb"})) return text;
  constexpr std::size_t most_brackets = 1000;  // Writing JSON recurses.
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > std::ptrdiff_t{most_brackets}) return text;
  try {
    const auto value = base::parse_json<nlohmann::json>(text);
    return value.is_structured() ? base::compact(value) : text;
  } catch (const nlohmann::json::exception&) {
    return text;
  }
}

Column column_of(const Table& table, std::size_t index, const std::string& type) {
  Column column;
  column.reserve(table.rows.size());
  for (const Row& row : table.rows) column.push_back(row[index] ? Cell(plain_value(*row[index], type)) : std::nullopt);
  return column;
}

std::vector<Row> extended(std::vector<Row> rows, const Column& column) {
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(column[i]);
  return rows;
}

// Pairs each expected column with an actual one, going on only while the rows agree in the columns paired so far.
class ColumnPairing {
 public:
  ColumnPairing(const Table& expected, const Table& actual, bool in_order)
      : expected_(expected), actual_(actual), in_order_(in_order), is_taken_(actual.types.size()) {}

  bool completes(const std::vector<Row>& wanted, const std::vector<Row>& found) {
    const std::size_t next = wanted.front().size();
    if (next == is_taken_.size()) return true;
    std::vector<std::pair<std::string, Column>> tried;
    for (std::size_t i = 0; i < is_taken_.size(); ++i) {
      if (is_taken_[i]) continue;
      const std::string& type = actual_.types[i];
      const Column column = column_of(actual_, i, type);
      if (base::contains(tried, std::pair(type, column))) continue;
      tried.emplace_back(type, column);
      const std::vector<Row> more_wanted =
          extended(wanted, column_of(expected_, next, expected_.types.empty() ? type : expected_.types[next]));
      const std::vector<Row> more_found = extended(found, column);
      is_taken_[i] = true;
      if (agree(more_wanted, more_found) && completes(more_wanted, more_found)) return true;
      is_taken_[i] = false;
    }
    return false;
  }

 private:
  bool agree(std::vector<Row> wanted, std::vector<Row> found) const {
    if (!in_order_) {
      std::sort(wanted.begin(), wanted.end());
      std::sort(found.begin(), found.end());
    }
    return wanted == found;
  }

  const Table& expected_;
  const Table& actual_;
  bool in_order_;
  std::vector<bool> is_taken_;
};

}  // namespace

Table table_of(const database::Rows& rows) {
  Table table{service::cells_of(rows)};
  for (const database::ResultColumn& column : rows.columns()) table.types.push_back(column.type);
  return table;
}

bool same_rows(const Table& expected, const Table& actual, bool in_order) {
  if (expected.rows.size() != actual.rows.size()) return false;
  if (expected.rows.empty()) return true;
  if (expected.rows.front().size() != actual.types.size()) return false;
  const std::vector<Row> no_columns(expected.rows.size());
  return ColumnPairing(expected, actual, in_order).completes(no_columns, no_columns);
}

}  // namespace agent
