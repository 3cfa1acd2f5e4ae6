#pragma once

#include <span>

#include "policy/bind/expression.h"

namespace policy {

// By PostgreSQL's rules, from the types of its operands. In doubt, it is empty.
std::string_view type_of(const Expr& expression);

// What PostgreSQL would make them all, as in COALESCE.
std::string_view common_type(std::span<const Expr* const> expressions);

// Expr::type, for a type as the parser or the database names it.
std::string_view type_named(std::string_view name);

bool is_integer(std::string_view type);
bool is_timestamp(std::string_view type);

}  // namespace policy
