#include "server/admin/init/words.h"

#include "base/text.h"

namespace admin {

Words::Words(std::string_view name) {
  const auto is_upper = [&](std::size_t i) { return i < name.size() && name[i] >= 'A' && name[i] <= 'Z'; };
  const auto is_lower = [&](std::size_t i) {
    return i < name.size() && ((name[i] >= 'a' && name[i] <= 'z') || static_cast<unsigned char>(name[i]) >= 0x80);
  };
  const std::string lower = base::ascii_lower(name);
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!is_upper(i) && !is_lower(i)) continue;
    // The K of both apiKey and APIKey starts a word.
    const bool goes_on =
        i > 0 && (is_upper(i) ? is_upper(i - 1) && !is_lower(i + 1) : is_upper(i - 1) || is_lower(i - 1));
    if (!goes_on) words_.emplace_back();
    words_.back() += lower[i];
  }
}

std::string_view Words::last(std::size_t back) const {
  return back < size() ? std::string_view(words_[size() - 1 - back]) : std::string_view();
}

bool Words::has(const base::WordList& wanted) const {
  return std::ranges::any_of(words_, [&](const std::string& word) { return wanted.contains(word); });
}

bool Words::holds(const base::WordList& parts) const {
  const std::string all = joined();
  return std::ranges::any_of(parts, [&](std::string_view part) { return all.find(part) != std::string::npos; });
}

std::string Words::joined(std::size_t first, std::size_t end) const {
  std::string all;
  for (std::size_t i = first; i < std::min(end, size()); ++i) all += words_[i];
  return all;
}

Names with_plurals(const std::string& noun) {
  Names forms{noun, noun + 's', noun + "es"};
  for (const auto& [singular, plural] : {std::pair<std::string_view, const char*>{"y", "ies"},
                                         {"person", "people"},
                                         {"child", "children"},
                                         {"sis", "ses"}}) {
    if (noun.ends_with(singular)) forms.push_back(noun.substr(0, noun.size() - singular.size()) + plural);
  }
  return forms;
}

}  // namespace admin
