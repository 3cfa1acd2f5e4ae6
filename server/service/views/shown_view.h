// What a caller may know of a view. Lists, searches and descriptions read only this, so none can name what is hidden.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/schema/facts.h"

namespace service {

struct ShownColumn {
  std::string_view name;
  std::string_view description;                // The catalog's, or else the comment.
  std::span<const std::string> values;         // None of a masked column.
  const policy::ColumnFacts* facts = nullptr;  // Null if the database was not asked.
  bool is_masked = false;
};

class ShownView {
 public:
  // Without `facts`, its columns are those that the catalog names.
  ShownView(const policy::Catalog& catalog, const policy::View& view,
            std::shared_ptr<const policy::ViewFacts> facts = nullptr);

  const policy::Catalog& catalog() const { return *catalog_; }
  const policy::View& view() const { return *view_; }
  const policy::ViewFacts* facts() const { return facts_.get(); }
  const std::vector<ShownColumn>& columns() const { return columns_; }

  // The database's; empty for a view that the role cannot read.
  std::string_view comment() const;
  std::string_view description() const {
    return view_->description.empty() ? comment() : std::string_view(view_->description);
  }

  bool shows_all(const std::vector<std::string>& columns) const;
  // Each once, however often and from whichever side it was declared: its own, then those that lead to it.
  std::vector<const policy::Join*> joins() const;

 private:
  void add_column(const std::string& name, const policy::ColumnFacts* facts);

  const policy::Catalog* catalog_;
  const policy::View* view_;
  std::shared_ptr<const policy::ViewFacts> facts_;
  std::vector<ShownColumn> columns_;
};

}  // namespace service
