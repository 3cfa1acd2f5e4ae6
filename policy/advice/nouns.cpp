#include "policy/advice/nouns.h"

#include "base/text.h"

namespace policy {
namespace {

std::string last_stem(std::vector<std::string> words, const base::WordList& fillers) {
  while (!words.empty() && fillers.contains(words.back())) words.pop_back();
  return words.empty() ? "" : base::stem_of(words.back());
}

}  // namespace

std::string noun_of(const View& view) {
  static const base::WordList fillers("dim fact mv table tbl v view vw");
  return last_stem(base::words_in(view.id.name), fillers);
}

std::string counted_noun(std::string_view output_name) {
  static const base::WordList fillers("cnt count n num number total");
  static const base::WordList prepositions("at by for from in on per to with without");
  std::vector<std::string> words = base::words_in(output_name);
  words.erase(std::ranges::find_if(words, [](const std::string& word) { return prepositions.contains(word); }),
              words.end());
  return last_stem(std::move(words), fillers);
}

bool has_noun(std::string_view name, const std::string& noun) {
  return std::ranges::any_of(base::words_in(name),
                             [&](const std::string& word) { return base::stem_of(word) == noun; });
}

bool has_any_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(base::words_in(name),
                             [&](const std::string& word) { return base::is_any_of(word, words); });
}

}  // namespace policy
