#include "server/service/results.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "policy/parse/paging.h"

namespace service {
namespace {

using base::append_json_string;

constexpr std::string_view tail = "]}";

void append_pair(std::string& json, std::string_view key, std::string_view value, std::string_view other_key,
                 std::string_view other_value) {
  json.append(json.back() == '[' ? "{\"" : ",{\"").append(key).append("\":");
  append_json_string(json, value);
  json.append(",\"").append(other_key).append("\":");
  append_json_string(json, other_value);
  json += '}';
}

std::string way_to_the_rest(const database::Rows& rows, const policy::Node* select) {
  if (select == nullptr) return "ask for fewer";
  if (rows.count() == 0) return "aggregate in SQL, or select less of each row";
  return "aggregate or filter in SQL, or get the rest with ORDER BY a key and " + next_page_of(*select, rows.count());
}

void add_limit_warnings(std::vector<base::Warning>& warnings, const database::Rows& rows, const policy::Node* select) {
  const database::Rows::Format& format = rows.format();
  if (rows.truncated()) {
    const std::string cause =
        rows.count() == format.max_rows
            ? "the row limit"
            : fmt::format("all that fit {} bytes; fewer columns leave room for more", format.max_bytes);
    warnings.push_back(
        {base::WarningCode::truncated, fmt::format("There are more rows than these {} ({}). Don't total them: {}.",
                                                   rows.count(), cause, way_to_the_rest(rows, select))});
  }
  std::vector<std::string> clipped;
  for (const database::ResultColumn& column : rows.columns()) {
    if (column.first_clipped_row) clipped.push_back(column.name);
  }
  if (!clipped.empty()) {
    warnings.push_back(
        {base::WarningCode::cell_clipped,
         fmt::format(
             "Values of {} were cut at {} characters and end in \"…\". Read the rest with substr(value::text, {}).",
             base::join(clipped, ", ", 5), format.max_cell_chars, format.max_cell_chars + 1)});
  }
}

// All that comes before the rows, since some clients cut a long result at its end.
std::string head_of(const database::Rows& rows, const std::vector<base::Warning>& warnings, std::string_view sql) {
  std::string json = fmt::format(R"({{"status":"ok","row_count":{},"truncated":{},)", rows.count(), rows.truncated());
  if (!warnings.empty()) {
    json += R"("warnings":[)";
    for (const base::Warning& warning : warnings)
      append_pair(json, "code", name_of(warning.code), "message", warning.message);
    json += "],";
  }
  if (!sql.empty()) {
    append_json_string(json.append(R"("sql":)"), sql);
    json += ',';
  }
  json += R"("columns":[)";
  for (const database::ResultColumn& column : rows.columns())
    append_pair(json, "name", column.name, "type", column.type);
  return json + R"(],"rows":[)";
}

}  // namespace

Result rows_result(database::Rows rows, const std::vector<base::Warning>& advice, const policy::Node* select,
                   std::string_view sql) {
  const std::size_t limit = rows.format().max_bytes;
  while (true) {
    std::vector<base::Warning> warnings = advice;
    add_limit_warnings(warnings, rows, select);
    std::string json = head_of(rows, warnings, sql);
    const auto fits = [&] { return json.size() + rows.json().size() + tail.size() <= limit; };
    if (fits()) {
      json.reserve(json.size() + rows.json().size() + tail.size());
      json.append(rows.json()).append(tail);
      return {std::move(json), std::make_shared<const database::Rows>(std::move(rows)), std::move(warnings),
              std::string(sql)};
    }
    if (rows.count() == 0) {
      throw base::Error(base::Code::input_too_large,
                        fmt::format("Even without rows, the result passes the limit of {} bytes.", limit),
                        "Select fewer columns.");
    }
    while (rows.count() > 0 && !fits()) rows.drop_last();
  }
}

std::string first_rows_of(const Result& result, std::size_t count) {
  const database::Rows& rows = *result.rows;
  return head_of(rows, result.warnings, result.sql).append(rows.json(), 0, rows.bytes_of_first(count)).append(tail);
}

std::vector<Cells> cells_of(const database::Rows& rows) {
  std::vector<Cells> table;
  for (const base::Json& values : base::parse_json('[' + rows.json() + ']')) {
    Cells& row = table.emplace_back();
    for (const base::Json& value : values) {
      row.emplace_back();
      if (!value.is_null()) row.back() = value.is_string() ? value.get<std::string>() : base::compact(value);
    }
  }
  return table;
}

std::string error_result(const base::Error& error) {
  std::string json = fmt::format(R"({{"status":"error","error":"{}","message":)", name_of(error.code));
  append_json_string(json, error.message);
  if (!error.hint.empty()) append_json_string(json.append(R"(,"hint":)"), error.hint);
  if (error.position > 0) json += fmt::format(R"(,"position":{})", error.position);
  return json + '}';
}

}  // namespace service
