#include "server/cli/print_result.h"

#include <iostream>

#include "base/json.h"
#include "server/cli/process/terminal.h"
#include "server/service/results.h"

namespace cli {
namespace {

using base::Json;

std::string cell_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "NULL" : base::compact(value);
}

void print_rows(const database::Rows& rows) {
  std::vector<std::vector<std::string>> table(1);
  for (const database::ResultColumn& column : rows.columns()) table[0].push_back(column.name);
  for (const service::Cells& row : service::cells_of(rows)) {
    table.emplace_back();
    for (const std::optional<std::string>& cell : row) table.back().push_back(cell.value_or("NULL"));
  }
  print_table(std::cout, std::move(table));
  std::cout << '(' << rows.count() << (rows.count() == 1 ? " row)\n" : " rows)\n");
}

void print_objects(const Json& objects) {
  Json keys = Json::object();
  for (const Json& object : objects) keys.update(object);
  std::vector<std::vector<std::string>> table(objects.size() + 1);
  for (const auto& key : keys.items()) {
    table[0].push_back(key.key());
    for (std::size_t i = 0; i < objects.size(); ++i)
      table[i + 1].push_back(cell_of(objects[i].value(key.key(), Json(""))));
  }
  print_table(std::cout, std::move(table));
}

void print_warning(const base::Warning& warning) {
  std::cout << name_of(warning.code) << ": " << printable(warning.message) << '\n';
}

// Any result without rows, whatever its members.
void print_members(const Json& result) {
  for (const auto& field : result.items()) {
    const Json& value = field.value();
    if (field.key() == "warnings") {
      for (const Json& warning : value) print_warning({warning["code"], warning["message"]});
    } else if (field.key() == "plan") {
      std::cout << '\n';
      for (const Json& step : value) std::cout << printable(cell_of(step)) << '\n';
    } else if (value.is_array() && !value.empty() && value[0].is_object()) {
      std::cout << '\n';
      print_objects(value);
    } else if (field.key() != "status") {
      std::cout << field.key() << ": " << printable(cell_of(value)) << '\n';
    }
  }
}

}  // namespace

void print_reply(const service::Reply& reply) {
  if (reply.refusal() != nullptr) return print_error(reply.refusal()->error);
  if (reply.rows() == nullptr) return print_members(base::parse_json(reply.json()));
  print_rows(*reply.rows());
  for (const base::Warning& warning : reply.warnings()) print_warning(warning);
}

void print_error(const base::Error& error) {
  std::cerr << "error: " << name_of(error.code) << '\n';
  if (!error.message.empty()) std::cerr << "message: " << printable(error.message) << '\n';
  if (!error.hint.empty()) std::cerr << "hint: " << printable(error.hint) << '\n';
  if (error.position > 0) std::cerr << "position: " << error.position << '\n';
}

}  // namespace cli
