#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace policy {

// The name of a database object as PostgreSQL stores it: no quotes, case as it is.
struct Name {
  std::string schema;  // Empty when it was written bare.
  std::string name;

  auto operator<=>(const Name&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
  // Whether this name, as it was written, can stand for that qualified one.
  bool may_mean(const Name& id) const { return name == id.name && (schema.empty() || schema == id.schema); }
};

// Reads `name` or `schema.name` by SQL's rules for quotes and case.
std::optional<Name> parse_name(std::string_view spelling);

// Spelled for SQL, in quotes only where PostgreSQL needs them.
std::string quote_identifier(std::string_view identifier);
std::string quote_name(const Name& name);

// A string constant that reads the same whatever standard_conforming_strings is.
std::string quote_literal(std::string_view text);

}  // namespace policy
