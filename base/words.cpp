#include "base/words.h"

#include <libstemmer.h>
#include <utf8proc.h>

#include <array>
#include <memory>

#include "base/text.h"

namespace base {
namespace {

enum class Sort { gap, digit, small, capital };

Sort sort_of(char32_t code) {
  if (code >= 'a' && code <= 'z') return Sort::small;
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  if (category == UTF8PROC_CATEGORY_LU) return Sort::capital;
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return Sort::gap;
  return category < UTF8PROC_CATEGORY_ND ? Sort::small : Sort::digit;
}

void append_folded(std::string& word, char32_t code) {
  // Beyond Latin and Greek, a mark makes another letter.
  const bool has_accents = code < 0x400 || (code >= 0x1E00 && code < 0x2000);
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | (has_accents ? UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK : 0));
  std::array<utf8proc_int32_t, 4> parts{};
  utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts.data(), parts.size(), options, nullptr);
  for (std::size_t i = 0; i < parts.size() && parts[i] != 0; ++i) {
    // Unicode does not take these apart.
    const std::size_t whole = std::u32string_view(U"æðđħıłøœþŧ").find(static_cast<char32_t>(parts[i]));
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto length = utf8proc_encode_char(whole == std::string::npos ? parts[i] : "addhiloott"[whole], bytes.data());
    word.append(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(length));
  }
}

}  // namespace

std::vector<std::string> words_in(std::string_view text, Cuts cuts) {
  std::vector<std::string> words(1);
  const auto is_next_small = [](std::string_view rest) {
    return !rest.empty() && sort_of(take_character(rest).code) == Sort::small;
  };
  for (Sort previous = Sort::gap; !text.empty();) {
    const char32_t code = take_character(text).code;
    const Sort sort = sort_of(code);
    const bool is_gap = sort == Sort::gap || (sort == Sort::digit && cuts == Cuts::all);
    const bool is_hump = sort == Sort::capital && cuts != Cuts::gaps &&
                         (previous == Sort::small || (cuts == Cuts::all && is_next_small(text)));
    if ((is_gap || is_hump) && !words.back().empty()) words.emplace_back();
    previous = sort;
    if (is_gap) continue;
    if (code < 0x80) {
      words.back() += static_cast<char>(sort == Sort::capital ? code - 'A' + 'a' : code);
    } else {
      append_folded(words.back(), code);
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::string stem_of(std::string_view word) {
  const std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> english(sb_stemmer_new("en", nullptr), sb_stemmer_delete);
  const auto* letters = reinterpret_cast<const sb_symbol*>(word.data());
  letters = english ? sb_stemmer_stem(english.get(), letters, static_cast<int>(word.size())) : nullptr;
  if (letters == nullptr) throw std::bad_alloc();
  std::string stem(letters, letters + sb_stemmer_length(english.get()));
  // Snowball alone keeps sku from skus, bus from buses and analysis from analyses.
  while (stem.size() > 3 && contains(std::string_view("sei"), stem.back())) stem.pop_back();
  return stem;
}

std::vector<std::string> with_plurals(const std::string& noun) {
  std::vector<std::string> forms{noun, noun + 's', noun + "es"};
  for (const auto& [singular, plural] : {std::pair<std::string_view, const char*>{"y", "ies"},
                                         {"person", "people"},
                                         {"child", "children"},
                                         {"sis", "ses"}}) {
    if (noun.ends_with(singular)) forms.push_back(noun.substr(0, noun.size() - singular.size()) + plural);
  }
  return forms;
}

std::string_view Words::last(std::size_t back) const {
  return back < size() ? std::string_view(words_[size() - 1 - back]) : std::string_view();
}

bool Words::has(const WordList& wanted) const {
  return std::ranges::any_of(words_, [&](const std::string& word) { return wanted.contains(word); });
}

bool Words::holds(const WordList& parts) const {
  const std::string all = joined();
  return std::ranges::any_of(parts, [&](std::string_view part) { return all.find(part) != std::string::npos; });
}

std::string Words::joined(std::size_t first, std::size_t end) const {
  std::string all;
  for (std::size_t i = first; i < std::min(end, size()); ++i) all += words_[i];
  return all;
}

}  // namespace base
