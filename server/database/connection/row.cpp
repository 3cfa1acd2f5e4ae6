#include "server/database/connection/row.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <pqxx/pqxx>
#include <stdexcept>

namespace database {
namespace {

// From pg_type, where they never change.
enum class ColumnType : pqxx::oid {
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

pqxx::field field_named(const pqxx::result& result, int index, const std::string& column) {
  try {
    return result.at(static_cast<pqxx::result::size_type>(index)).at(column.c_str());
  } catch (const pqxx::argument_error&) {
    throw std::logic_error("our own query has no column " + column);
  }
}

pqxx::field of_type(const pqxx::field& field, std::initializer_list<ColumnType> types) {
  if (std::ranges::find(types, ColumnType{field.type()}) == types.end()) {
    throw std::logic_error(std::string("our own query's column ") + field.name() + " has another type");
  }
  return field;
}

pqxx::field not_null(const pqxx::field& field) {
  if (field.is_null()) throw std::logic_error(std::string("our own query's column ") + field.name() + " is NULL");
  return field;
}

}  // namespace

std::vector<Row> Row::all_of(const pqxx::result& result) {
  const auto shared = std::make_shared<const pqxx::result>(result);
  const auto count = static_cast<int>(result.size());
  std::vector<Row> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index) rows.push_back(Row(shared, index));
  return rows;
}

bool Row::is_null(const std::string& column) const { return field_named(*result_, index_, column).is_null(); }

std::string Row::text(const std::string& column) const {
  using enum ColumnType;
  return of_type(field_named(*result_, index_, column),
                 {text, name, one_char, json, jsonb, uuid, regclass, regprocedure, regrole})
      .c_str();
}

std::string Row::id(const std::string& column) const {
  return of_type(field_named(*result_, index_, column), {ColumnType::oid}).c_str();
}

// Not an SQL array: the parser of libpqxx 6 splits an element at a semicolon, and takes an apostrophe for a quote.
std::vector<std::string> Row::texts(const std::string& column) const {
  const pqxx::field field = of_type(field_named(*result_, index_, column), {ColumnType::json});
  if (field.is_null()) return {};
  return nlohmann::json::parse(field.c_str()).get<std::vector<std::string>>();
}

bool Row::flag(const std::string& column) const {
  return not_null(of_type(field_named(*result_, index_, column), {ColumnType::boolean})).as<bool>();
}

std::int64_t Row::number(const std::string& column) const {
  using enum ColumnType;
  return not_null(of_type(field_named(*result_, index_, column), {int2, int4, int8, oid})).as<std::int64_t>();
}

}  // namespace database
