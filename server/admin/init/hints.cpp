#include "server/admin/init/hints.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/init/words.h"

namespace admin {
namespace {

using base::WordList;

bool is_personal_text(const Words& table, const Words& words) {
  static const WordList whole("email phone telephone mobile fax address street surname ip passport postcode zip");
  static const WordList parts(
      "firstname lastname fullname middlename givenname familyname postalcode taxid nationalid");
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

std::string likely_mask(const Entry& entry, const Column& column) {
  static const WordList birth("birth birthday birthdate dob born");
  const Words words(column.name);
  if (column.category == 'D' && words.has(birth)) {
    return fmt::format("date_trunc('year', {})::date", policy::quote_identifier(column.name));
  }
  const bool is_text = (column.category == 'S' || column.category == 'I') && column.values.empty();
  return is_text && is_personal_text(Words(entry.relation->name.name), words) ? "hash" : "";
}

std::string likely_filter(const Entry& entry) {
  static const WordList times(
      "deleted deletedat deletedon deleteddate deletedtime datedeleted softdeletedat discardedat removedat "
      "destroyedat");
  static const WordList flags("deleted isdeleted softdeleted isremoved removed discarded fivetrandeleted");
  for (const Column& column : entry.relation->columns) {
    if (!column.readable) continue;
    const std::string name = Words(column.name).joined();
    if (column.category == 'D' && times.contains(name)) return policy::quote_identifier(column.name) + " IS NULL";
    if (column.category == 'B' && flags.contains(name)) return policy::quote_identifier(column.name) + " IS NOT TRUE";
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

std::string likely_key(const Entry& entry) {
  const std::string table = Words(entry.relation->name.name).joined();
  for (const std::string& name : entry.shown) {
    const Words words(name);
    if (words.last() != "id") continue;
    if (words.size() == 1) return name;
    for (const std::string& thing : with_plurals(words.joined(0, words.size() - 1))) {
      // Not course_id of program_courses, which has a program_id too.
      if (table.ends_with(thing) && shown_as(entry, {table.substr(0, table.size() - thing.size()) + "id"}).empty()) {
        return name;
      }
    }
  }
  return "";
}

}  // namespace admin
