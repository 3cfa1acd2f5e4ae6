#include "policy/advice/nouns.h"

#include "base/text.h"
#include "base/word_list.h"

namespace policy {
namespace {

std::string last_stem(std::vector<std::string> words, const base::WordList& fillers) {
  while (!words.empty() && fillers.contains(words.back())) words.pop_back();
  return words.empty() ? "" : stem_of(words.back());
}

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char last = '_';
  const auto is_gap = [](char c) { return base::contains(std::string_view("_ -.#"), c); };
  for (const char c : name) {
    if (!is_gap(c)) {
      if (is_gap(last) || (c >= 'A' && c <= 'Z' && last >= 'a' && last <= 'z')) words.emplace_back();
      words.back() += c;
    }
    last = c;
  }
  for (std::string& word : words) word = base::ascii_lower(word);
  return words;
}

std::string stem_of(std::string word) {
  while (word.size() > 3 && base::contains(std::string_view("seiy"), word.back())) word.pop_back();
  return word;
}

std::string noun_of(const View& view) {
  static const base::WordList fillers("dim fact mv table tbl v view vw");
  return last_stem(words_of(view.id.name), fillers);
}

std::string counted_noun(std::string_view output_name) {
  static const base::WordList fillers("cnt count n num number total");
  static const base::WordList prepositions("at by for from in on per to with without");
  std::vector<std::string> words = words_of(output_name);
  words.erase(std::ranges::find_if(words, [](const std::string& word) { return prepositions.contains(word); }),
              words.end());
  return last_stem(std::move(words), fillers);
}

bool has_noun(std::string_view name, const std::string& noun) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return stem_of(word) == noun; });
}

bool has_any_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) { return base::is_any_of(word, words); });
}

}  // namespace policy
