#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace base {

// A set of words, written as one string literal with white space between them.
class WordList {
 public:
  explicit WordList(std::string_view text) {
    constexpr std::string_view space = " \n";
    for (std::size_t start = 0; (start = text.find_first_not_of(space, start)) != std::string_view::npos;) {
      words_.push_back(text.substr(start, text.find_first_of(space, start) - start));
      start += words_.back().size();
    }
    std::ranges::sort(words_);
  }

  bool contains(std::string_view word) const { return std::ranges::binary_search(words_, word); }
  auto begin() const { return words_.begin(); }
  auto end() const { return words_.end(); }

 private:
  std::vector<std::string_view> words_;
};

}  // namespace base
