#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct pg_result;

namespace pqxx {
class result;
}

namespace database {

using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

// A row of one of our own queries, read by column name. An unknown column, or one of another type, throws
// std::logic_error, so that a slip in a name can never read as "false".
class Row {
 public:
  class Table;

  static std::vector<Row> all_of(const pqxx::result& result);
  static std::vector<Row> all_of(Result result);

  bool is_null(const std::string& column) const;

  // NULL reads as empty in these three.
  std::string text(const std::string& column) const;
  std::string id(const std::string& column) const;                  // An OID.
  std::vector<std::string> texts(const std::string& column) const;  // A JSON array of strings.

  // NULL throws in these two.
  bool flag(const std::string& column) const;
  std::int64_t number(const std::string& column) const;

 private:
  Row(std::shared_ptr<const Table> table, int index) : table_(std::move(table)), index_(index) {}
  static std::vector<Row> all_of(const std::shared_ptr<const Table>& table, int count);

  std::shared_ptr<const Table> table_;
  int index_;
};

}  // namespace database
