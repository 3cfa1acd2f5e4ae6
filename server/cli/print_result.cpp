#include "server/cli/print_result.h"

#include <iostream>

#include "base/json.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using base::Json;

std::string cell_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "NULL" : base::compact(value);
}

void print_rows(const Json& result) {
  std::vector<std::vector<std::string>> table(1);
  for (const Json& column : result["columns"]) table[0].push_back(column["name"]);
  for (const Json& row : result["rows"]) {
    table.emplace_back();
    for (const Json& value : row) table.back().push_back(cell_of(value));
  }
  print_table(std::cout, std::move(table));
  std::cout << '(' << result["row_count"] << (result["row_count"] == 1 ? " row)\n" : " rows)\n");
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

}  // namespace

void print_result(const std::string& json) {
  const Json result = Json::parse(json);
  if (result.contains("rows")) print_rows(result);
  for (const auto& field : result.items()) {
    if (field.key() == "warnings") {
      for (const Json& warning : field.value())
        std::cout << cell_of(warning["code"]) << ": " << printable(cell_of(warning["message"])) << '\n';
    } else if (field.key() == "status" || result.contains("rows")) {
      continue;
    } else if (field.value().is_array() && !field.value().empty() && field.value()[0].is_object()) {
      std::cout << '\n';
      print_objects(field.value());
    } else {
      (result["status"] == "ok" ? std::cout : std::cerr)
          << field.key() << ": " << printable(cell_of(field.value())) << '\n';
    }
  }
}

}  // namespace cli
