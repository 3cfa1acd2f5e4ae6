#include "policy/lineage/telling_names.h"

#include <array>

#include "base/text.h"
#include "base/words.h"

namespace policy {
namespace {

constexpr std::array owner_nouns{"tenant",    "organization", "organisation", "org",
                                 "workspace", "account",      "company",      "team"};

}  // namespace

std::optional<std::size_t> rank_as_owner(const std::string& column) {
  const std::string plain = base::Words(column).joined();
  const auto* noun = std::ranges::find_if(owner_nouns, [&](const std::string& each) {
    return plain == each + "id" || plain == each + "uuid" || plain == "tenant";
  });
  return noun == owner_nouns.end() ? std::nullopt : std::optional(noun - owner_nouns.begin());
}

bool names_a_person(const std::string& setting) {
  static const base::WordList people("user userid username uid sub email member person profile");
  const base::Words words(setting);
  return words.has(people) && std::ranges::none_of(owner_nouns, [&](const char* noun) {
           return words.last() == noun || words.last(1) == noun;
         });
}

bool names_private_rows(const std::string& table) {
  static const std::set<std::string> nouns = [] {
    std::set<std::string> all;
    const auto add = [&](const char* noun) {
      for (std::string& form : base::with_plurals(noun)) all.insert(std::move(form));
    };
    std::ranges::for_each(owner_nouns, add);
    std::ranges::for_each(std::array{"user", "person", "member", "profile", "identity", "session", "invitation", "blob",
                                     "attachment", "upload"},
                          add);
    return all;
  }();
  return nouns.contains(std::string(base::Words(table).last()));
}

std::string type_column_of(const std::string& id, const std::set<std::string>& columns) {
  const base::Words words(id);
  if (words.size() < 2 || !base::is_any_of(words.last(), {"id", "pk"})) return "";
  const std::string stem = words.joined(0, words.size() - 1);
  const auto found = std::ranges::find_if(columns, [&](const std::string& column) {
    const std::string name = base::Words(column).joined();
    return name == stem + "type" || (stem == "object" && name == "contenttypeid");
  });
  return found == columns.end() ? "" : *found;
}

bool names_another_system(const std::string& word) {
  static const base::WordList systems("external legacy remote old provider stripe paypal google github");
  return systems.contains(word);
}

std::vector<std::string> tables_named_by(const std::string& column) {
  const base::Words words(column);
  std::vector<std::string> names;
  if (!base::is_any_of(words.last(), {"id", "ids", "uuid"})) return names;
  // The first words may be a role, as in billing_address_id.
  for (std::size_t first = 0; first + 1 < words.size() && !names_another_system(words.joined(first, first + 1));
       ++first)
    base::append(names, base::with_plurals(words.joined(first, words.size() - 1)));
  return names;
}

}  // namespace policy
