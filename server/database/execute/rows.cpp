#include "server/database/execute/rows.h"

#include <unordered_map>

#include "base/json_writer.h"
#include "base/text.h"

namespace database {
namespace {

void make_names_unique(std::vector<ResultColumn>& columns) {
  std::unordered_map<std::string, int> last_suffix;  // 0 until a column has taken the name.
  for (const ResultColumn& column : columns) last_suffix.emplace(column.name, 0);
  for (ResultColumn& column : columns) {
    int& suffix = last_suffix[column.name];
    if (++suffix == 1) continue;
    while (!last_suffix.emplace(column.name + '_' + std::to_string(suffix), 1).second) ++suffix;
    column.name += '_' + std::to_string(suffix);
  }
}

bool is_null_or_zero(const std::optional<std::string_view>& cell) {
  return !cell || (cell->starts_with('0') && cell->find_first_not_of("0.") == std::string_view::npos);
}

}  // namespace

Rows::Rows(std::vector<ResultColumn> columns, const Format& format) : columns_(std::move(columns)), format_(format) {
  make_names_unique(columns_);
  for (const ResultColumn& column : columns_) {
    std::string prefix = prefixes_.empty() ? "" : ",";
    if (!format.as_arrays) {
      base::append_json_string(prefix, column.name);
      prefix += ':';
    }
    prefixes_.push_back(std::move(prefix));
  }
}

bool Rows::add(const Cells& cells) {
  truncated_ |= count() == format_.max_rows;
  if (truncated_) return false;
  if (count() == 0) starts_blank_ = std::ranges::all_of(cells, is_null_or_zero);
  starts_.push_back(json_.size());
  if (count() > 1) json_ += ',';
  json_ += format_.as_arrays ? '[' : '{';
  for (std::size_t i = 0; i < columns_.size() && json_.size() <= format_.max_bytes; ++i) {
    json_ += prefixes_[i];
    if (cells[i]) {
      add_cell(*cells[i], columns_[i]);
    } else {
      json_ += "null";
    }
  }
  json_ += format_.as_arrays ? ']' : '}';
  if (json_.size() > format_.max_bytes) drop_last();
  return !truncated_;
}

void Rows::add_cell(std::string_view text, ResultColumn& column) {
  if (column.is_fixed_width || base::first_characters(text, format_.max_cell_chars).size() == text.size()) {
    return append_value(json_, text, column.encoding);
  }
  base::append_json_string(json_, base::abbreviate(text, format_.max_cell_chars));
  if (!column.first_clipped_row) column.first_clipped_row = count() - 1;
}

void Rows::drop_last() {
  json_.resize(starts_.back());
  starts_.pop_back();
  truncated_ = true;
  for (ResultColumn& column : columns_) {
    if (column.first_clipped_row == count()) column.first_clipped_row.reset();
  }
}

}  // namespace database
