// What a statement may use of pg_catalog. Tests hold each list against a real server.
#pragma once

#include <string_view>

#include "base/word_list.h"
#include "policy/catalog/names.h"

namespace policy {

// Every function that may be called: the aggregates and window functions too.
const base::WordList& builtin_functions();
const base::WordList& builtin_aggregates();
const base::WordList& builtin_types();
const base::WordList& builtin_operators();
// Those whose first argument may be a text search configuration.
const base::WordList& text_search_functions();

// What later releases parse as syntax, and earlier ones as a function's name.
const base::WordList& json_keywords();

inline bool is_builtin(const Name& name, const base::WordList& list) {
  return (name.schema.empty() || name.schema == "pg_catalog") && list.contains(name.name);
}

// Whether a function of this name changes settings, or runs SQL or reads relations named in a string.
bool escapes_the_validator(std::string_view function);

}  // namespace policy
