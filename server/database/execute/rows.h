#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/database/execute/values.h"

namespace database {

struct ResultColumn {
  std::string name;
  std::string type;
  Encoding encoding;
  bool is_fixed_width = false;
  std::optional<std::size_t> first_clipped_row;
};

// A result, written as JSON while it arrives. It keeps no row past its limits.
class Rows {
 public:
  struct Format {
    std::size_t max_rows;
    std::size_t max_bytes;
    std::size_t max_cell_chars;
    bool as_arrays;
  };

  using Cells = std::vector<std::optional<std::string_view>>;

  // Gives each repeated column name a suffix.
  Rows(std::vector<ResultColumn> columns, const Format& format);

  // Returns false, and counts the result as truncated, if the row does not fit.
  bool add(const Cells& cells);
  void drop_last();
  void mark_truncated() { truncated_ = true; }

  const std::vector<ResultColumn>& columns() const { return columns_; }
  const Format& format() const { return format_; }
  const std::string& json() const { return json_; }  // The rows with commas between, and no brackets around.
  std::size_t count() const { return starts_.size(); }
  std::size_t bytes_of_first(std::size_t rows) const { return rows < count() ? starts_[rows] : json_.size(); }
  bool truncated() const { return truncated_; }
  // No row, or just the one that aggregates give for no rows.
  bool found_nothing() const { return !truncated_ && (count() == 0 || (count() == 1 && starts_blank_)); }

 private:
  void add_cell(std::string_view text, ResultColumn& column);

  std::vector<ResultColumn> columns_;
  Format format_;
  std::vector<std::string> prefixes_;  // What stands before each cell.
  std::string json_;
  std::vector<std::size_t> starts_;
  bool truncated_ = false;
  bool starts_blank_ = false;
};

}  // namespace database
