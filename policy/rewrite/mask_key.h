// The `hash` mask. Its key reaches PostgreSQL as the bound value of a setting that lasts one transaction, so it is in
// no statement's text, plan or error. No caller's statement may call current_setting while a view has such a mask.
#pragma once

#include <string>

#include "policy/schema/facts.h"

namespace policy {

constexpr const char* mask_key_setting = "mcp_readonly_sql.mask_key";
constexpr std::size_t token_digits = 24;  // Hexadecimal, in lower case.

// What to set it to: from the catalog's key, or else from one that this process drew.
std::string mask_key_of(const Catalog& catalog);

// SQL for the column's token, from SQL for the column.
std::string hash_of(const ColumnFacts& column, const std::string& reference);

}  // namespace policy
