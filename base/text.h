#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.h"

namespace base {

// At most `count` characters, with an ellipsis where some were cut.
std::string abbreviate(std::string_view utf8, std::size_t count = 80);

// Two lower-case digits for each byte.
std::string hex(std::span<const unsigned char> bytes);

std::string trimmed(std::string_view text);
std::string ascii_lower(std::string_view text);

// Edits of single bytes between two words, where a swap of neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The candidate that `typed` most likely stands for; empty when none is close.
std::string nearest(std::string_view typed, const std::vector<std::string>& candidates);

// "a, b, c", ending in an ellipsis past `most` items.
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ",
                 std::size_t most = std::string::npos);

inline bool is_any_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

template <class Set>
bool overlap(const Set& some, const Set& others) {
  return std::ranges::any_of(others, [&](const auto& item) { return some.contains(item); });
}

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <class Set>
void insert_all(Set& items, const Set& more) {
  items.insert(more.begin(), more.end());
}

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  if (!contains(items, item)) items.push_back(std::move(item));
}

}  // namespace base
