// What English names say of the things that they stand for. Other languages match less, which errs toward silence.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/catalog/catalog.h"

namespace policy {

// In lower case, split at punctuation and at the capitals of camelCase.
std::vector<std::string> words_of(std::string_view name);

// The same for a word and its plural.
std::string stem_of(std::string word);

// The stem of what one row is: that of "line" for invoice_lines.
std::string noun_of(const View& view);

// The stem of what an output counts: that of "order" for n_orders, order_count and late_orders_per_day. May be empty.
std::string counted_noun(std::string_view output_name);

bool has_noun(std::string_view name, const std::string& noun);
bool has_any_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace policy
