#include "policy/lineage/telling_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "base/text.h"
#include "base/words.h"

namespace policy {
namespace {

constexpr std::array owner_nouns{"tenant",    "organization", "organisation", "org",
                                 "workspace", "account",      "company",      "team"};
constexpr std::array id_words{"id", "ids", "uuid", "guid", "pk", "fk", "sk"};

}  // namespace

std::optional<std::size_t> rank_as_owner(const std::string& column) {
  const std::string plain = base::Words(column).joined();
  const auto* noun = std::ranges::find_if(owner_nouns, [&](const std::string& each) {
    return plain == each + "id" || plain == each + "uuid" || plain == "tenant";
  });
  return noun == owner_nouns.end() ? std::nullopt : std::optional(noun - owner_nouns.begin());
}

bool names_an_owner(const std::string& column) {
  static const base::WordList plain_owners("tenant organization organisation org workspace");
  const base::Words words(column);
  if (names_another_system(words.joined(0, 1))) return false;
  // An account may have a code, and a team a name, wherever they are mentioned.
  const bool is_id = base::contains(id_words, words.last());
  const bool is_label =
      base::is_any_of(words.last(), {"slug", "code", "key", "name", "ref", "no", "number", "identifier"});
  const bool begins_with_id = words.size() == 2 && base::contains(id_words, words.last(1));
  return rank_as_owner(column) || words.joined(0, 2) == "tenantid" ||
         plain_owners.contains(words.last(is_id || is_label ? 1 : 0)) ||
         (is_id && base::contains(owner_nouns, words.last(1))) ||
         (begins_with_id && base::contains(owner_nouns, words.last()));
}

bool is_spelling_of(const std::string& column, const std::string& known) {
  const base::Words words(column);
  const base::Words wanted(known);
  const bool may_have_role = wanted.size() > 1 && words.size() > wanted.size();
  return words.joined(may_have_role ? words.size() - wanted.size() : 0) == wanted.joined();
}

bool names_a_person(const std::string& setting) {
  static const base::WordList people("user userid username uid sub email member person profile");
  const base::Words words(setting);
  return words.has(people) && std::ranges::none_of(owner_nouns, [&](const char* noun) {
           return words.last() == noun || words.last(1) == noun;
         });
}

bool names_a_switch(const std::string& setting) {
  static const base::WordList switches("is bypass admin staff superuser enabled disabled");
  const base::Words words(setting.substr(setting.rfind('.') + 1));
  return words.has(switches) && !base::contains(id_words, words.last());
}

bool names_owners(const std::string& table) {
  const std::string last(base::Words(table).last());
  return std::ranges::any_of(owner_nouns,
                             [&](const char* noun) { return base::contains(base::with_plurals(noun), last); });
}

bool names_private_rows(const std::string& table) {
  static const std::set<std::string> nouns = [] {
    std::set<std::string> all;
    const auto add = [&](const char* noun) {
      for (std::string& form : base::with_plurals(noun)) all.insert(std::move(form));
    };
    std::ranges::for_each(
        std::array{"user", "person", "member", "profile", "identity", "session", "invitation", "token", "address",
                   "outbox", "job", "log", "audit", "blob", "attachment", "upload"},
        add);
    return all;
  }();
  const base::Words words(table);
  return names_owners(table) || nouns.contains(std::string(words.last())) || words.joined(0, 1) == "audit";
}

std::string type_column_of(const std::string& id, const std::set<std::string>& columns) {
  const base::Words words(id);
  if (words.size() < 2 || !base::is_any_of(words.last(), {"id", "pk"})) return "";
  const std::string stem = words.joined(0, words.size() - 1);
  static const base::WordList anything("entity object record ref reference res resource row subject target");
  static const base::WordList tables("classname contenttypeid entityname model modelname table tablename");
  const auto found = std::ranges::find_if(columns, [&](const std::string& column) {
    const std::string name = base::Words(column).joined();
    const std::string rest = name.starts_with(stem) ? name.substr(stem.size()) : name;
    const bool may_name_table =
        tables.contains(name) || tables.contains(rest) || name == stem + "class" || name == stem + "kind";
    return name == stem + "type" || (anything.contains(stem) && may_name_table);
  });
  return found == columns.end() ? "" : *found;
}

bool names_another_system(const std::string& word) {
  static const base::WordList systems("external legacy remote old provider stripe paypal google github");
  return systems.contains(word);
}

std::vector<std::string> tables_named_by(const std::string& column, const std::string& table) {
  const base::Words words(column);
  std::vector<std::string> names;
  if (!base::is_any_of(words.last(), {"id", "ids", "uuid"})) return names;
  // A table's first word may be its application, and a column's a role, as in billing_address_id.
  const std::string application = base::Words(table).joined(0, 1);
  for (std::size_t first = 0; first + 1 < words.size() && !names_another_system(words.joined(first, first + 1));
       ++first) {
    const std::string thing = words.joined(first, words.size() - 1);
    for (const std::string& name : {thing, application + thing}) base::append(names, base::with_plurals(name));
  }
  return names;
}

std::string pattern_of_telling_columns() {
  return fmt::format("({}|type|class|kind|model|table)$|(class|entity|model|table)_?name$|{}", fmt::join(id_words, "|"),
                     fmt::join(owner_nouns, "|"));
}

}  // namespace policy
