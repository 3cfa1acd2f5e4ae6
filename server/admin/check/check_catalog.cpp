// Whether the catalog still matches the database, and the role can read what it lists.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/rule_needs.h"

namespace admin {
namespace {

using policy::quote_identifier;

class ViewCheck {
 public:
  ViewCheck(Inspection& inspection, const policy::View& view, const Relation& relation)
      : inspection_(inspection), view_(view), relation_(relation) {}

  void run() {
    if (!relation_.columns.empty() && std::ranges::none_of(relation_.columns, &Column::readable)) {
      const auto needed = inspection_.needs.columns.find(relation_.id);
      const bool is_whole = needed == inspection_.needs.columns.end();
      inspection_.findings.error(
          "MISSING_GRANT", view_.name,
          fmt::format("{} cannot read {}. `grants` prints all that it needs.", inspection_.role, view_.name),
          grant_columns(relation_, is_whole ? std::set<std::string>() : needed->second, inspection_.role));
      return;
    }
    for (const policy::ColumnNotes& notes : view_.columns) {
      if (check_names({notes.name}, "columns")) check_values(notes, *relation_.column(notes.name));
      if (!notes.unit_column.empty()) check_names({notes.unit_column}, "unit_column");
    }
    for (const std::string& name : view_.show.value_or(Names())) {
      if (relation_.column(name) == nullptr) check_names({name}, "show");
    }
    for (const auto& [name, key] : view_.left_out) {
      // Of a view with `sql`, only the shown columns are known here.
      if (view_.sql.empty() && relation_.column(name) == nullptr) check_names({name}, key);
    }
    check_names(view_.key, "key");
    // A join's `to` is one of these keys.
    for (const Names& key : view_.unique) check_names(key, "unique");
    for (const policy::Join& join : view_.joins) {
      if (check_names(join.columns, "joins")) check_join(join);
    }
  }

 private:
  void mismatch(const std::string& message) {
    inspection_.findings.error("CATALOG_MISMATCH", view_.name, view_.name + ": " + message);
  }

  // Returns whether the role can read them all.
  bool check_names(const Names& columns, std::string_view where) {
    Names readable;
    for (const Column& column : relation_.columns) {
      if (column.readable) readable.push_back(column.name);
    }
    return std::ranges::all_of(columns, [&](const std::string& name) {
      if (base::contains(readable, name)) return true;
      const std::string meant = base::nearest(name, readable);
      mismatch(fmt::format("the catalog names {} under {}, but {}. Correct the catalog{}", name, where,
                           relation_.column(name) != nullptr ? "the role cannot read it" : "there is no such column",
                           meant.empty() ? "." : ": is it " + meant + " now?"));
      return false;
    });
  }

  // A list that lacks a real value would make a right query get a warning.
  void check_values(const policy::ColumnNotes& notes, const Column& column) {
    Names unlisted;
    std::ranges::copy_if(column.values, std::back_inserter(unlisted),
                         [&](const std::string& value) { return !base::contains(notes.values, value); });
    if (notes.values.empty() || unlisted.empty() || column.category == 'E') return;
    inspection_.findings.warning(
        "VALUES_DIFFER", view_.name + '.' + quote_identifier(column.name),
        fmt::format("{}: the database also allows {} in {}. Add them to its values if they can appear.", view_.name,
                    base::join(unlisted, ", ", 10), column.name));
  }

  void check_join(const policy::Join& join) {
    const Relation* target = inspection_.relations.find(*join.to);
    for (std::size_t i = 0; target != nullptr && view_.sql.empty() && i < join.columns.size(); ++i) {
      const Column* there = target->column(join.to_columns[i]);
      if (there == nullptr || there->category == relation_.column(join.columns[i])->category) continue;
      mismatch(fmt::format("the join {} compares different kinds of type. Correct the catalog.", join.condition()));
    }
  }

  Inspection& inspection_;
  const policy::View& view_;
  const Relation& relation_;
};

void check_schema(Inspection& inspection, const Relation& relation) {
  if (relation.schema_is_usable) return;
  const std::string schema = quote_identifier(relation.name.schema);
  inspection.findings.error("MISSING_GRANT", schema,
                            fmt::format("{} cannot use the schema {}.", inspection.role, schema),
                            fmt::format("GRANT USAGE ON SCHEMA {} TO {};", schema, inspection.role));
}

// A view that exists only in the catalog has the columns that its `sql` gives, once its rules fit.
void check_defined_view(Inspection& inspection, const policy::View& view) {
  Relation defined;
  for (const policy::ColumnFacts& column : inspection.reader.select_of(view).known.views.at(&view)->columns) {
    defined.columns.push_back({.name = column.name, .readable = true});
  }
  if (!defined.columns.empty()) ViewCheck(inspection, view, defined).run();
}

}  // namespace

void check_catalog(Inspection& inspection) {
  for (const Relation* relation : read_by(inspection.catalog, inspection.relations))
    check_schema(inspection, *relation);
  for (const policy::View& view : inspection.catalog.views) {
    if (const Relation* relation = inspection.relations.find(view)) {
      ViewCheck(inspection, view, *relation).run();
    } else if (!view.sql.empty()) {
      check_defined_view(inspection, view);
    } else {
      inspection.findings.error("CATALOG_MISMATCH", view.name,
                                view.name + " is not in the database. Create it, or remove it from the catalog.");
    }
  }
  const std::vector<const Relation*> listed = listed_in(inspection.catalog, inspection.relations);
  for (const auto& [id, columns] : inspection.needs.columns) {
    const Relation& relation = inspection.relations.by_id.at(id);
    if (std::ranges::all_of(columns, [&](const std::string& name) { return relation.column(name)->readable; }))
      continue;
    const bool is_listed = base::contains(listed, &relation);
    if (is_listed && std::ranges::none_of(relation.columns, &Column::readable)) continue;  // It has its finding.
    inspection.findings.error("MISSING_GRANT", relation.sql_name(),
                              fmt::format("A listed view or its policy reads columns of {} that {} cannot.",
                                          relation.sql_name(), inspection.role),
                              grant_columns(relation, columns, inspection.role));
  }
}

}  // namespace admin
