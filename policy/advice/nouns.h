// What English names say of the things that they stand for. Other languages match less, which errs toward silence.
#pragma once

#include <string>
#include <string_view>

#include "base/words.h"
#include "policy/catalog/catalog.h"

namespace policy {

// The stem of what one row is: that of "line" for invoice_lines.
std::string noun_of(const View& view);

// The stem of what an output counts: that of "order" for n_orders, order_count and late_orders_per_day. May be empty.
std::string counted_noun(std::string_view output_name);

bool has_noun(std::string_view name, const std::string& noun);
bool has_any_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace policy
