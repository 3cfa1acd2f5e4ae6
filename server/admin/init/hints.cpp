#include "server/admin/init/hints.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/words.h"

namespace admin {
namespace {

using base::WordList;
using base::Words;

bool is_personal_text(const Words& table, const Words& words) {
  static const WordList whole("email phone telephone mobile fax address street surname ip passport postcode zip");
  static const WordList parts(
      "firstname lastname fullname middlename givenname familyname holdername contactname customername billingname "
      "recipientname postalcode taxid nationalid");
  static const WordList about_it("id type kind status subject body template provider city state country");
  static const WordList people(
      "user users customer customers employee employees person people contact contacts patient patients member members "
      "student students");
  if (words.holds(parts)) return true;
  if (words.joined() == "name") return people.contains(table.last());
  return words.has(whole) && !about_it.contains(words.last());
}

// The first shown column with one of these names, run together.
std::string shown_as(const Entry& entry, const Names& names) {
  for (const std::string& name : entry.shown) {
    if (base::contains(names, Words(name).joined())) return name;
  }
  return "";
}

}  // namespace

std::string likely_mask(const Relation& relation, const Column& column) {
  static const WordList birth("birth birthday birthdate dob born");
  const Words words(column.name);
  if (column.category == 'D' && words.has(birth)) {
    return fmt::format("date_trunc('year', {})::date", policy::quote_identifier(column.name));
  }
  const bool is_text = (column.category == 'S' || column.category == 'I') && column.values.empty();
  return is_text && is_personal_text(Words(relation.name.name), words) ? "hash" : "";
}

std::string likely_filter(const Column& column) {
  static const WordList times(
      "deleted deletedat deletedon deleteddate deletedtime datedeleted softdeletedat discardedat removedat "
      "destroyedat");
  static const WordList flags("deleted isdeleted softdeleted isremoved removed discarded fivetrandeleted");
  const std::string name = Words(column.name).joined();
  if (column.category == 'D' && times.contains(name)) return policy::quote_identifier(column.name) + " IS NULL";
  if (column.category == 'B' && flags.contains(name)) return policy::quote_identifier(column.name) + " IS NOT TRUE";
  return "";
}

std::string likely_filter(const Relation& relation) {
  for (const Column& column : relation.columns) {
    if (std::string filter = likely_filter(column); column.readable && !filter.empty()) return filter;
  }
  return "";
}

std::string likely_unit_column(const Entry& entry, const Column& column) {
  static const WordList money("amount total subtotal price cents cost fee fees balance revenue tax discount salary");
  static const WordList measures("quantity qty value");
  static const WordList unitless("id rate ratio percent percentage pct count number items usd eur gbp base");
  if (column.category != 'N') return "";
  const Words words(column.name);
  if (words.has(unitless)) return "";
  // Its own, as price_currency is for price and for price_cents.
  const std::string stem = words.joined(0, words.size() - (base::is_any_of(words.last(), {"cents", "amount"}) ? 1 : 0));
  std::string own = shown_as(entry, {stem + "currency", stem + "currencycode", stem + "unit", stem + "uom"});
  if (!own.empty() && !stem.empty()) return own;
  if (words.has(measures)) return shown_as(entry, {"unit", "uom", "unitofmeasure"});
  return words.has(money) ? shown_as(entry, {"currency", "currencycode", "currencyid"}) : "";
}

Names likely_key(const Entry& entry) {
  if (std::string id = shown_as(entry, {"id"}); !id.empty()) return {std::move(id)};
  std::map<std::string, std::string> ids_by_thing;
  for (const std::string& name : entry.shown) {
    const Words words(name);
    if (words.last() != "id") continue;
    for (std::string& thing : base::with_plurals(words.joined(0, words.size() - 1)))
      ids_by_thing.emplace(std::move(thing), name);
  }
  const std::string table = Words(entry.relation->name.name).joined();
  for (std::size_t start = 0; start < table.size(); ++start) {
    const auto last = ids_by_thing.find(table.substr(start));
    if (last == ids_by_thing.end()) continue;
    // program_courses and plans_users have a row for each pair.
    const auto first = ids_by_thing.find(table.substr(0, start));
    return first == ids_by_thing.end() || first == last ? Names{last->second} : Names{first->second, last->second};
  }
  return {};
}

}  // namespace admin
