#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace pqxx {
class result;
}

namespace database {

// A row of one of our own queries, read by column name. An unknown column, or one of another type, throws
// std::logic_error, so that a slip in a name can never read as "false".
class Row {
 public:
  static std::vector<Row> all_of(const pqxx::result& result);

  bool is_null(const std::string& column) const;

  // NULL reads as empty in these three.
  std::string text(const std::string& column) const;
  std::string id(const std::string& column) const;                  // An OID.
  std::vector<std::string> texts(const std::string& column) const;  // A JSON array of strings.

  // NULL throws in these two.
  bool flag(const std::string& column) const;
  std::int64_t number(const std::string& column) const;

 private:
  Row(std::shared_ptr<const pqxx::result> result, int index) : result_(std::move(result)), index_(index) {}

  std::shared_ptr<const pqxx::result> result_;
  int index_;
};

}  // namespace database
