// The words of names and of prose, as search, advice and init compare them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/word_list.h"

namespace base {

// Each cuts where the one before it does. `humps` is at the C of postalCode; `all` also at the K of APIKey, and takes
// digits for gaps.
enum class Cuts { gaps, humps, all };

// The runs of letters and digits, in lower case and without accents.
std::vector<std::string> words_in(std::string_view text, Cuts cuts = Cuts::humps);

// The same for an English word and its plural, but also for product and production.
std::string stem_of(std::string_view word);

// An English noun, and the ways in which its plural may be spelled.
std::vector<std::string> with_plurals(const std::string& noun);

// The words of a name, cut as finely as can be.
class Words {
 public:
  explicit Words(std::string_view name) : words_(words_in(name, Cuts::all)) {}

  std::size_t size() const { return words_.size(); }
  // Counted from the end; empty past the first word.
  std::string_view last(std::size_t back = 0) const;
  bool has(const WordList& wanted) const;
  // Whether one of these stands anywhere in the words, when they are run together.
  bool holds(const WordList& parts) const;
  // Those from `first` up to `end`, run together.
  std::string joined(std::size_t first = 0, std::size_t end = std::string::npos) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace base
