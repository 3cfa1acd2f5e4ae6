#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace test {

using Tokens = std::vector<std::string>;

// Splits SQL roughly as PostgreSQL does, and drops its comments.
Tokens tokens_of(std::string_view sql);
std::string text_of(const Tokens& tokens);

// Takes out runs of tokens for as long as the statement still `fails`.
std::string shortened(const std::string& sql, const std::function<bool(const std::string&)>& fails);

}  // namespace test
