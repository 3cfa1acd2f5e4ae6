#include "server/service/views/search.h"

#include <fmt/core.h>

#include <numeric>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "policy/metrics/definitions.h"

namespace service {
namespace {

constexpr std::size_t most_terms = 32;
constexpr std::size_t most_matches = 8;
constexpr std::size_t most_near_views = 5;

// What a word is worth in each place.
namespace worth {
constexpr double view_name = 10;
constexpr double metric_name = 8;
constexpr double column_name = 5;
constexpr double view_description = 5;
constexpr double value = 3;
constexpr double metric_description = 3;
constexpr double column_description = 2;
constexpr double schema = 1;
}  // namespace worth

bool is_plural_of(const std::string& plural, const std::string& singular) {
  if (plural.size() > singular.size() + 3 || plural.size() < singular.size()) return false;  // These are for speed.
  if (plural.compare(0, 2, singular, 0, 2) != 0) return false;
  return base::contains(base::with_plurals(singular), plural) ||
         (singular.ends_with('f') && plural == singular.substr(0, singular.size() - 1) + "ves");
}

// How well `word` answers a search for `term`, from 0 to 1: as the same word, its plural or singular, or a longer one.
double likeness(const std::string& term, const std::string& word) {
  if (term == word) return 1;
  if (is_plural_of(term, word) || is_plural_of(word, term)) return 0.9;
  if (word.starts_with(term)) return 0.35;
  return word.find(term) != std::string::npos ? 0.2 : 0;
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

// Such as "the", which says nothing about a view.
bool is_filler(std::string_view word) {
  static const base::WordList fillers("a an and by each for from in of on or per s the to with");
  return fillers.contains(word);
}

using WordId = std::size_t;

// One name, description or value.
struct Passage {
  double worth;
  std::vector<WordId> words;
  std::size_t name_length = 0;  // For a name: how many of `words` it is made of. The rest are other spellings.
  const ShownColumn* column = nullptr;
  const std::string* value = nullptr;
  const policy::Metric* metric = nullptr;

  std::string label() const {
    if (metric != nullptr) return "the metric " + metric->name;
    const std::string name = policy::quote_identifier(column->name);
    return value == nullptr ? name : name + " = " + policy::quote_literal(base::abbreviate(*value));
  }
};

struct Scored {
  Hit hit;
  std::size_t terms_found = 0;
  double score = 0;
};

class Search {
 public:
  Search(const std::vector<ShownView>& views, const std::vector<std::string>& terms, Reach reach) : terms_(terms) {
    // Made twice, since holding those of thousands of views takes much memory. The first time gathers the vocabulary.
    for (const ShownView& view : views) passages_of(view, reach);
    for (const std::string& term : terms) likenesses_.push_back(likenesses_to(term));
    for (const ShownView& view : views) {
      if (Scored scored = score(view, passages_of(view, reach)); scored.terms_found > 0)
        ranked_.push_back(std::move(scored));
    }
    std::ranges::stable_sort(ranked_, std::greater(),
                             [](const Scored& scored) { return std::pair(scored.terms_found, scored.score); });
  }

  Found found() const {
    Found found;
    for (const Scored& scored : ranked_) {
      if (scored.terms_found == terms_.size()) found.hits.push_back(scored.hit);
    }
    if (found.hits.empty()) found.hint = what_is_near();
    return found;
  }

 private:
  WordId id_of(const std::string& word) {
    const auto [entry, is_new] = ids_.try_emplace(word, vocabulary_.size());
    if (is_new) vocabulary_.push_back(word);
    return entry->second;
  }

  void add_word(Passage& passage, const std::string& word) {
    if (!ids_.contains(word)) written_words_.push_back(word);
    passage.words.push_back(id_of(word));
  }

  Passage prose(std::string_view text, double worth) {
    Passage passage{worth};
    if (text.empty()) return passage;
    const std::vector<std::string> words = base::words_in(text);
    for (const std::string& word : words) add_word(passage, word);
    if (const std::vector<std::string> unsplit = base::words_in(text, base::Cuts::gaps); unsplit != words) {
      for (const std::string& word : unsplit) add_word(passage, word);
    }
    return passage;
  }

  // Also run together, so that zipcode finds zip_code.
  Passage name(std::string_view text, double worth) {
    const auto [known, is_new] = names_.try_emplace(text);
    Passage& passage = known->second;
    passage.worth = worth;
    if (!is_new) return passage;
    const std::vector<std::string> words = base::words_in(text);
    passage.name_length = words.size();
    for (const std::string& word : words) add_word(passage, word);
    if (words.size() > 1) passage.words.push_back(id_of(base::join(words, "")));
    return passage;
  }

  std::vector<Passage> passages_of(const ShownView& shown, Reach reach) {
    const policy::View& view = shown.view();
    std::vector<Passage> passages{name(view.id.name, worth::view_name), name(view.id.schema, worth::schema),
                                  prose(view.description, worth::view_description),
                                  prose(view.grain, worth::view_description),
                                  prose(shown.comment(), worth::view_description)};
    for (const ShownColumn& column : shown.columns()) {
      const auto add = [&](Passage passage, const std::string* value = nullptr) {
        passage.column = &column;
        passage.value = value;
        if (!passage.words.empty()) passages.push_back(std::move(passage));
      };
      add(name(column.name, worth::column_name));
      if (reach == Reach::names_of_columns) continue;
      add(prose(column.description, worth::column_description));
      if (column.facts != nullptr && column.facts->comment != column.description) {
        add(prose(column.facts->comment, worth::column_description));
      }
      for (const std::string& value : column.values) add(prose(value, worth::value), &value);
    }
    add_metrics(passages, shown, reach);
    return passages;
  }

  void add_metrics(std::vector<Passage>& passages, const ShownView& shown, Reach reach) {
    const auto [known, is_new] = metrics_.try_emplace(&shown.catalog());
    if (is_new) known->second = policy::metrics_by_view(shown.catalog());
    for (auto [entry, end] = known->second.equal_range(&shown.view()); entry != end; ++entry) {
      const policy::Metric& metric = *entry->second;
      passages.emplace_back(name(metric.name, worth::metric_name)).metric = &metric;
      if (reach == Reach::all)
        passages.emplace_back(prose(metric.description, worth::metric_description)).metric = &metric;
    }
  }

  // By WordId. A term is taken for a misspelling only if it is no word here, nor the start of one.
  std::vector<double> likenesses_to(const std::string& term) const {
    constexpr double of_a_misspelling = 0.3;
    std::vector<double> all;
    all.reserve(vocabulary_.size());
    for (const std::string& word : vocabulary_) all.push_back(likeness(term, word));
    if (std::ranges::any_of(all, [](double one) { return one > of_a_misspelling; })) return all;
    for (WordId id = 0; id < all.size(); ++id) {
      if (is_misspelling(term, vocabulary_[id])) all[id] = of_a_misspelling;
    }
    return all;
  }

  // Up to 2, for a name that has no word but those sought: `invoice` ranks that view above invoice_line.
  double bonus_for(const Passage& passage) const {
    if (passage.name_length == 0) return 1;
    double sought = 0;
    for (std::size_t i = 0; i < passage.name_length; ++i) {
      if (std::ranges::any_of(likenesses_, [&](const auto& of_term) { return of_term[passage.words[i]] > 0; }))
        ++sought;
    }
    return 1 + sought / static_cast<double>(passage.name_length);
  }

  // Each term counts once, where it is worth most.
  Scored score(const ShownView& view, const std::vector<Passage>& passages) const {
    std::vector<double> best(terms_.size());
    std::vector<std::pair<double, const Passage*>> matched;
    for (const Passage& passage : passages) {
      const double worth = passage.worth * bonus_for(passage);
      double total = 0;
      for (std::size_t term = 0; term < terms_.size(); ++term) {
        double closest = 0;
        for (const WordId word : passage.words) closest = std::max(closest, likenesses_[term][word]);
        best[term] = std::max(best[term], closest * worth);
        total += closest * worth;
      }
      if (total > 0 && (passage.column != nullptr || passage.metric != nullptr)) matched.emplace_back(total, &passage);
    }
    std::ranges::stable_sort(matched, std::greater(), [](const auto& match) { return match.first; });
    Scored scored{.hit = {&view},
                  .terms_found = best.size() - static_cast<std::size_t>(std::ranges::count(best, 0.0)),
                  .score = std::accumulate(best.begin(), best.end(), 0.0)};
    for (const auto& match : matched) {
      if (scored.hit.matches.size() < most_matches) base::add_once(scored.hit.matches, match.second->label());
    }
    return scored;
  }

  std::string what_is_near() const {
    std::vector<std::string> absent;
    for (std::size_t term = 0; term < terms_.size() && absent.size() < 3; ++term) {
      if (std::ranges::any_of(likenesses_[term], [](double one) { return one > 0; })) continue;
      const std::string nearest = base::nearest(terms_[term], written_words_);
      absent.push_back(
          base::abbreviate(terms_[term], 30) +
          (nearest.empty() ? "" : fmt::format(" (the nearest word is {})", base::abbreviate(nearest, 30))));
    }
    std::string hint = absent.empty() ? "No view has all of these words."
                                      : fmt::format("No view mentions {}.", base::join(absent, " or "));
    if (ranked_.empty()) return hint + " Try another word, or leave out search to see every view.";
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::min(ranked_.size(), most_near_views); ++i) {
      names.push_back(ranked_[i].hit.view->view().name);
    }
    return fmt::format("{} These have some of the words: {}.", hint, base::abbreviate(base::join(names), 300));
  }

  const std::vector<std::string>& terms_;
  std::map<const policy::Catalog*, policy::MetricsByView> metrics_;
  std::unordered_map<std::string_view, Passage> names_;  // Most are those of many columns.
  std::vector<std::string> vocabulary_;
  std::vector<std::string> written_words_;  // Without names run together.
  std::unordered_map<std::string, WordId> ids_;
  std::vector<std::vector<double>> likenesses_;  // For each term.
  std::vector<Scored> ranked_;
};

}  // namespace

std::vector<std::string> search_terms(std::string_view search) {
  std::vector<std::string> terms;
  for (std::string& word : base::words_in(search)) {
    base::add_once(terms, std::move(word));
    if (terms.size() > most_terms) {
      throw base::Error(base::Code::invalid_argument, fmt::format("The search has more than {} words.", most_terms),
                        "Search for a word or two, such as a column's name.");
    }
  }
  if (!std::ranges::all_of(terms, is_filler)) std::erase_if(terms, is_filler);
  return terms;
}

Found search_views(const std::vector<ShownView>& views, const std::vector<std::string>& terms, Reach reach) {
  return Search(views, terms, reach).found();
}

}  // namespace service
