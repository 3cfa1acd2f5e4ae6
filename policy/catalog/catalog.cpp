#include "policy/catalog/catalog.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace policy {

using base::Code;
using base::Error;

bool Join::is_one_to_one() const {
  return std::ranges::any_of(from->keys(), [&](const std::vector<std::string>& key) {
    return std::ranges::all_of(key, [&](const std::string& part) { return base::contains(columns, part); });
  });
}

std::string Join::condition() const {
  const std::string here = quote_identifier(from->id.name);
  const std::string there = from == to ? "parent" : quote_identifier(to->id.name);
  std::vector<std::string> equalities;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    equalities.push_back(
        fmt::format("{}.{} = {}.{}", here, quote_identifier(columns[i]), there, quote_identifier(to_columns[i])));
  }
  return base::join(equalities, " AND ");
}

const ColumnNotes* View::notes_on(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &ColumnNotes::name);
  return found == columns.end() ? nullptr : &*found;
}

const Mask* View::mask_on(std::string_view column) const {
  const auto found = std::ranges::find(masks, column, &Mask::column);
  return found == masks.end() ? nullptr : &*found;
}

bool View::shows(std::string_view column) const {
  return (!show || base::contains(*show, column)) && !base::contains(hide, column);
}

bool View::declares_key(std::string_view column) const {
  return base::contains(key, column) || std::ranges::any_of(joins, [&](const Join& join) {
           return base::contains(join.columns, column) && std::ranges::is_permutation(join.to_columns, join.to->key);
         });
}

std::vector<std::vector<std::string>> View::keys() const {
  std::vector<std::vector<std::string>> all = unique;
  if (!key.empty()) all.insert(all.begin(), key);
  return all;
}

Views::Views(std::vector<View> views) : views_(std::make_shared<std::vector<View>>(std::move(views))) {
  for (const View& view : *views_) by_bare_name_[view.id.name].push_back(&view);
}

std::vector<const View*> Views::named(const Name& name) const {
  std::vector<const View*> matches;
  if (const auto found = by_bare_name_.find(name.name); found != by_bare_name_.end()) {
    for (const View* view : found->second) {
      if (name.schema.empty() || view->id.schema == name.schema) matches.push_back(view);
    }
  }
  return matches;
}

const View* Views::entry_for(const Name& relation) const {
  const std::vector<const View*> matches = named(relation);
  return matches.empty() || !matches.front()->sql.empty() ? nullptr : matches.front();
}

std::string Views::nearest_to(const Name& name) const {
  std::vector<std::string> bare_names;
  bare_names.reserve(size());
  for (const View& view : *views_) bare_names.push_back(view.id.name);
  const std::vector<const View*> matches = named({.name = base::nearest(name.name, bare_names)});
  return matches.empty() ? "" : matches.front()->name;
}

const View& Views::require(const Name& name, std::size_t position) const {
  const std::vector<const View*> matches = named(name);
  if (matches.size() == 1) return *matches.front();
  if (matches.empty()) {
    const std::string meant = nearest_to(name);
    throw Error(
        Code::relation_not_allowed, quote_name(name) + " is not one of the listed views.",
        (meant.empty() ? "" : fmt::format("Did you mean {}? ", meant)) + "list_views shows what can be queried.",
        position);
  }
  std::vector<std::string> choices;
  choices.reserve(matches.size());
  for (const View* view : matches) choices.push_back(view->name);
  throw Error(Code::relation_not_allowed, fmt::format("Several listed views are named {}.", quote_name(name)),
              fmt::format("Add the schema: {}.", base::join(choices, " or ", 10)), position);
}

void Views::connect(const View& from, std::vector<Join> joins) {
  const auto writable = [this](const View* view) -> View& {
    return (*views_)[static_cast<std::size_t>(view - views_->data())];
  };
  writable(&from).joins = std::move(joins);
  for (const Join& join : from.joins) writable(join.to).joined_from.push_back(&join);
}

bool Catalog::accepts(std::string_view code, std::string_view subject) const {
  return std::ranges::any_of(accepted_findings, [&](const AcceptedFinding& accepted) {
    return accepted.code == code && accepted.subject == subject;
  });
}

std::string TenantSettings::value_for(const std::string& tenant) const {
  if (json_key.empty() || tenant.empty()) return tenant;
  return base::JsonWriter().begin_object().key(json_key).string(tenant).end_object().take();
}

}  // namespace policy
