#include "server/database/connection/row.h"

#include <libpq-fe.h>

#include <algorithm>
#include <pqxx/pqxx>
#include <stdexcept>

#include "base/json_reader.h"

namespace database {
namespace {

// From pg_type, where they never change.
enum class ColumnType : Oid {
  boolean = 16,
  one_char = 18,
  name = 19,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  text = 25,
  oid = 26,
  json = 114,
  regprocedure = 2202,
  regclass = 2205,
  uuid = 2950,
  jsonb = 3802,
  regrole = 4096,
};

struct Cell {
  const std::string& column;
  ColumnType type;
  const char* text;  // Null for NULL.

  const Cell& of_type(std::initializer_list<ColumnType> types) const {
    if (std::ranges::find(types, type) == types.end()) {
      throw std::logic_error("our own query's column " + column + " has another type");
    }
    return *this;
  }
  std::string or_empty() const { return text != nullptr ? text : ""; }
  std::string not_null() const {
    if (text == nullptr) throw std::logic_error("our own query's column " + column + " is NULL");
    return text;
  }
};

std::logic_error no_such_column(const std::string& column) {
  return std::logic_error("our own query has no column " + column);
}

}  // namespace

// A result of libpqxx's, or of a pipeline's.
class Row::Table {
 public:
  explicit Table(const pqxx::result& result) : of_library_(result) {}
  explicit Table(Result result) : of_pipeline_(std::move(result)) {}

  Cell cell(int row, const std::string& column) const {
    if (const PGresult* result = of_pipeline_.get()) {
      const int field = PQfnumber(result, column.c_str());
      if (field < 0) throw no_such_column(column);
      const bool is_null = PQgetisnull(result, row, field) != 0;
      return {column, ColumnType{PQftype(result, field)}, is_null ? nullptr : PQgetvalue(result, row, field)};
    }
    try {
      const pqxx::field field = of_library_.at(static_cast<pqxx::result::size_type>(row)).at(column.c_str());
      return {column, ColumnType{field.type()}, field.is_null() ? nullptr : field.c_str()};
    } catch (const pqxx::argument_error&) {
      throw no_such_column(column);
    }
  }

 private:
  pqxx::result of_library_;
  Result of_pipeline_{nullptr, PQclear};
};

std::vector<Row> Row::all_of(const pqxx::result& result) {
  return all_of(std::make_shared<const Table>(result), static_cast<int>(result.size()));
}

std::vector<Row> Row::all_of(Result result) {
  const int count = PQntuples(result.get());
  return all_of(std::make_shared<const Table>(std::move(result)), count);
}

std::vector<Row> Row::all_of(const std::shared_ptr<const Table>& table, int count) {
  std::vector<Row> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) rows.push_back(Row(table, index));
  return rows;
}

bool Row::is_null(const std::string& column) const { return table_->cell(index_, column).text == nullptr; }

std::string Row::text(const std::string& column) const {
  using enum ColumnType;
  return table_->cell(index_, column)
      .of_type({text, name, one_char, json, jsonb, uuid, regclass, regprocedure, regrole})
      .or_empty();
}

std::string Row::id(const std::string& column) const {
  return table_->cell(index_, column).of_type({ColumnType::oid}).or_empty();
}

// Not an SQL array: the parser of libpqxx 6 splits an element at a semicolon, and takes an apostrophe for a quote.
std::vector<std::string> Row::texts(const std::string& column) const {
  const std::string array = table_->cell(index_, column).of_type({ColumnType::json}).or_empty();
  if (array.empty()) return {};
  return base::texts_in(array);
}

bool Row::flag(const std::string& column) const {
  return table_->cell(index_, column).of_type({ColumnType::boolean}).not_null() == "t";
}

std::int64_t Row::number(const std::string& column) const {
  using enum ColumnType;
  return std::stoll(table_->cell(index_, column).of_type({int2, int4, int8, oid}).not_null());
}

}  // namespace database
