#include "server/service/views/shown_view.h"

#include <set>

namespace service {
namespace {

using Ends = std::pair<std::string_view, std::string_view>;

// The same for a join and its mirror image, in any order of columns.
std::pair<const policy::View*, std::set<Ends>> identity_of(const policy::Join& join, bool is_from_here) {
  std::set<Ends> ends;
  for (std::size_t i = 0; i < join.columns.size(); ++i) {
    ends.insert(is_from_here ? Ends(join.columns[i], join.to_columns[i]) : Ends(join.to_columns[i], join.columns[i]));
  }
  return {is_from_here ? join.to : join.from, std::move(ends)};
}

}  // namespace

ShownView::ShownView(const policy::Catalog& catalog, const policy::View& view,
                     std::shared_ptr<const policy::ViewFacts> facts)
    : catalog_(&catalog), view_(&view), facts_(std::move(facts)) {
  if (facts_) {
    columns_.reserve(facts_->columns.size());
    for (const policy::ColumnFacts& column : facts_->columns) {
      if (column.readable) add_column(column.name, &column);
    }
  } else if (view.show) {
    for (const std::string& name : *view.show) add_column(name, nullptr);
  } else {
    for (const policy::ColumnNotes& notes : view.columns) add_column(notes.name, nullptr);
  }
}

void ShownView::add_column(const std::string& name, const policy::ColumnFacts* facts) {
  if (!view_->shows(name)) return;
  ShownColumn column{.name = name, .facts = facts, .is_masked = view_->mask_on(name) != nullptr};
  if (const policy::ColumnNotes* notes = view_->notes_on(name)) {
    column.description = notes->description;
    column.values = notes->values;
  }
  if (facts != nullptr) {
    if (column.description.empty()) column.description = facts->comment;
    column.values = policy::values_of(*view_, *facts);
  }
  if (column.is_masked) column.values = {};
  columns_.push_back(column);
}

std::string_view ShownView::comment() const {
  return facts_ && (!columns_.empty() || facts_->columns.empty()) ? std::string_view(facts_->comment) : "";
}

bool ShownView::shows_all(const std::vector<std::string>& columns) const {
  return std::ranges::all_of(columns, [&](std::string_view name) {
    return std::ranges::find(columns_, name, &ShownColumn::name) != columns_.end();
  });
}

std::vector<const policy::Join*> ShownView::joins() const {
  std::vector<const policy::Join*> joins;
  std::set<std::pair<const policy::View*, std::set<Ends>>> seen;
  const auto add = [&](const policy::Join& join) {
    const bool is_from_here = join.from == view_;
    const policy::View& other = is_from_here ? *join.to : *join.from;
    const bool is_shown = shows_all(is_from_here ? join.columns : join.to_columns) &&
                          std::ranges::all_of(is_from_here ? join.to_columns : join.columns,
                                              [&](const std::string& column) { return other.shows(column); });
    if (is_shown && seen.insert(identity_of(join, is_from_here)).second) joins.push_back(&join);
  };
  for (const policy::Join& join : view_->joins) add(join);
  for (const policy::Join* join : view_->joined_from) add(*join);
  return joins;
}

}  // namespace service
