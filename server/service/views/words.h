// Words as a search compares them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace service {

enum class Humps { split, kept };

// The runs of letters and digits, in lower case and without accents. A hump is the C of postalCode.
std::vector<std::string> words_in(std::string_view text, Humps humps = Humps::split);

// How well `word` answers a search for `term`, from 0 to 1: as the same word, its plural or singular, or a longer one.
double likeness(std::string_view term, std::string_view word);

bool is_misspelling(std::string_view term, std::string_view word);

// Such as "the", which says nothing about a view.
bool is_filler(std::string_view word);

}  // namespace service
