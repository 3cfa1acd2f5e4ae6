#include "server/service/views/words.h"

#include <array>

#include "base/edit_distance.h"
#include "base/text.h"
#include "base/word_list.h"

namespace service {
namespace {

// The plain letter for each of U+00C0 to U+017F. A space stands for × and ÷.
constexpr char32_t first_accented = 0xC0;
constexpr std::string_view plain_letters =
    "aaaaaaaceeeeiiiidnooooo ouuuuytsaaaaaaaceeeeiiiidnooooo ouuuuyty"
    "aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiiiiijjkkklllllll"
    "lllnnnnnnnnnoooooooorrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";
static_assert(plain_letters.size() == 0x180 - first_accented);

bool within(char32_t code, char32_t first, char32_t last) { return code >= first && code <= last; }

bool parts_words(char32_t code) {
  if (code < first_accented) return !within(code, '0', '9') && !within(code, 'a', 'z') && !within(code, 'A', 'Z');
  return code == U'×' || code == U'÷' || within(code, 0x2000, 0x206F) || within(code, 0x3000, 0x3003) || code == 0xFEFF;
}

void append_folded(std::string& word, const base::Character& character) {
  const char32_t code = character.code;
  if (within(code, 'A', 'Z')) {
    word += static_cast<char>(code - 'A' + 'a');
  } else if (within(code, first_accented, 0x17F)) {
    word += plain_letters[code - first_accented];
  } else if (within(code, U'Α', U'Ω') || within(code, U'Ѐ', U'Я')) {  // Greek and Cyrillic capitals, in two bytes.
    const char32_t lower = code + (within(code, U'Ѐ', U'Џ') ? 0x50 : 0x20);
    word += {static_cast<char>(0xC0U | lower >> 6U), static_cast<char>(0x80U | (lower & 0x3FU))};
  } else if (!within(code, 0x300, 0x36F)) {  // Combining accents.
    word += character.bytes;
  }
}

bool is_plural_of(std::string_view plural, std::string_view singular) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> endings{
      {{"s", ""}, {"es", ""}, {"ies", "y"}, {"ves", "f"}, {"ses", "sis"}, {"ren", ""}, {"people", "person"}}};
  return singular.size() >= 2 && std::ranges::any_of(endings, [&](const auto& ending) {
           return plural.ends_with(ending.first) && singular.ends_with(ending.second) &&
                  plural.substr(0, plural.size() - ending.first.size()) ==
                      singular.substr(0, singular.size() - ending.second.size());
         });
}

}  // namespace

std::vector<std::string> words_in(std::string_view text, Humps humps) {
  std::vector<std::string> words(1);
  for (char32_t previous = 0; !text.empty();) {
    const base::Character character = base::take_character(text);
    const bool is_gap = parts_words(character.code);
    const bool is_hump = humps == Humps::split && within(previous, 'a', 'z') && within(character.code, 'A', 'Z');
    if ((is_gap || is_hump) && !words.back().empty()) words.emplace_back();
    if (!is_gap) append_folded(words.back(), character);
    previous = character.code;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

double likeness(std::string_view term, std::string_view word) {
  if (term == word) return 1;
  if (is_plural_of(term, word) || is_plural_of(word, term)) return 0.9;
  if (word.starts_with(term)) return 0.35;
  return word.find(term) != std::string_view::npos ? 0.2 : 0;
}

// A short word or a number is one edit away from too many others.
bool is_misspelling(std::string_view term, std::string_view word) {
  constexpr std::size_t longest = 64;
  if (term.size() < 4 || term.size() > longest || term.find_first_of("0123456789") != std::string_view::npos)
    return false;
  const std::size_t edits = term.size() < 8 ? 1 : 2;
  const auto is_close = [&](std::string_view typed) {
    return typed.size() <= word.size() + edits && word.size() <= typed.size() + edits &&
           base::edit_distance(typed, word) <= edits;
  };
  return is_close(term) || (term.size() > 4 && term.ends_with('s') && is_close(term.substr(0, term.size() - 1)));
}

bool is_filler(std::string_view word) {
  static const base::WordList fillers("a an and by each for from in of on or per s the to with");
  return fillers.contains(word);
}

}  // namespace service
