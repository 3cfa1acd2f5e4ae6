#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "server/service/database.h"
#include "server/service/reply.h"

namespace service {

// An admitted call, as its tool's handler gets it.
struct Invocation {
  const Call& call;
  Database& database;
  const std::vector<policy::Parameter>& parameters;
  const database::Parameters& values;  // One for each of those.
  audit::Event& event;
  bool is_for_one_database = true;  // False for a tool that spans them, when the caller named none.

  const std::optional<std::string>& operator[](std::string_view name) const {
    return values.at(
        static_cast<std::size_t>(std::ranges::find(parameters, name, &policy::Parameter::name) - parameters.begin()));
  }
};

struct Tool {
  std::string name;
  std::string description;
  std::vector<policy::Parameter> parameters;
  std::string output_schema;
  const char* scope = "";  // What a token needs to call it.
  bool only_reads = false;
  bool gives_rows = false;
  bool spans_databases = false;                    // Unless the caller names one.
  std::string sql;                                 // Of a named query.
  Database* database = nullptr;                    // Null if the caller may choose.
  std::function<Reply(const Invocation&)> handle;  // Throws base::Error.
};

// The argument by which a caller chooses among several databases.
constexpr const char* database_argument = "database";

// The three tools for free-form SQL, unless no database allows it, and then the named queries.
std::vector<Tool> reading_tools(std::deque<Database>& databases);

// The catalogs whose views a caller may list and query.
using Catalogs = std::vector<const policy::Catalog*>;
Catalogs open_catalogs(const std::deque<Database>& databases);

}  // namespace service
