// What a statement may use of pg_catalog. Tests hold each list against a real server.
#pragma once

#include <string_view>

#include "policy/catalog/names.h"
#include "base/word_list.h"

namespace policy {

// Every function that may be called: the aggregates and window functions too.
const WordList& builtin_functions();
const WordList& builtin_aggregates();
const WordList& builtin_types();
const WordList& builtin_operators();

// What later releases parse as syntax, and earlier ones as a function's name.
const WordList& json_keywords();

inline bool is_builtin(const Name& name, const WordList& list) {
  return (name.schema.empty() || name.schema == "pg_catalog") && list.contains(name.name);
}

// Whether a function of this name changes settings, or runs SQL or reads relations named in a string.
bool escapes_the_validator(std::string_view function);

}  // namespace policy
