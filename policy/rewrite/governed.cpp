#include "policy/rewrite/governed.h"

#include <fmt/core.h>

#include <stdexcept>
#include <unordered_set>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/rewrite/checked_select.h"
#include "policy/rewrite/mask_key.h"
#include "policy/rewrite/rules.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

const Rules& rules_of(const View& view) {
  if (!view.rules) throw std::logic_error("the rules of " + view.name + " were never read");
  return *view.rules;
}

class Governor {
 public:
  Governor(const View& view, const DatabaseFacts& database)
      : view_(view), rules_(rules_of(view)), known_{.outside = database.outside, .encoding = database.encoding} {
    for (const View* relation : rules_.statement.views()) known_.views[relation] = database.views.at(relation);
    // The rules are only parsed here. Each statement that runs them is checked for disguised calls.
    known_.builtin_callables = std::make_shared<const std::unordered_set<std::string>>();
  }

  ViewFacts facts(const Describe& describe) {
    take_from_relations();
    if (facts_.exists) try_rules(describe);
    governed_.relations = std::move(known_.views);
    governed_.outside = known_.outside;
    facts_.governed = std::make_shared<const Governed>(std::move(governed_));
    return std::move(facts_);
  }

 private:
  void take_from_relations() {
    if (rules_.relation == nullptr) {
      facts_ = {.exists = true, .is_plain_view = true, .is_security_barrier = true};
    } else {
      facts_ = *known_.views.at(rules_.relation);
      columns_ = std::exchange(facts_.columns, {});
    }
    if (view_.filters_rows()) {
      facts_.estimated_rows.reset();
      facts_.is_security_barrier = true;
    }
    for (const auto& [relation, facts] : known_.views) {
      facts_.skips_row_security |= facts->skips_row_security;
      facts_.skips_it_by_a_view |= facts->skips_it_by_a_view;
      facts_.has_closed_table |= facts->has_closed_table;
    }
    governed_.needs_role_path = calls_pathless_function(rules_.statement, known_);
    governed_.leaks_tenants = could_leak_tenants();
  }

  bool could_leak_tenants() const {
    if (view_.bypasses_rls && facts_.filters_without_barrier()) return true;
    return std::ranges::any_of(not_vouched_for_by(view_), [&](const RelationUse& use) {
      return leaks_tenants(*use.view, *known_.views.at(use.view));
    });
  }

  void try_rules(const Describe& describe) {
    try {
      for (const View* relation : rules_.statement.views()) require_there(*relation);
      read_sql(describe);
      require_named_columns();
      choose_columns();
    } catch (const Error& error) {
      if (error.code == Code::timeout || error.code == Code::cancelled) throw;
      facts_.columns.clear();
      governed_.misfit = error.message;
      constexpr const char* hint = "Use another view, and tell the administrator, who can run `check`.";
      governed_.refusal =
          error.code == Code::permission_denied
              ? Error(error.code, view_.name + " is listed in the catalog, but reading it was not granted.", hint)
              : Error(Code::unsafe_setup, view_.name + " is not served: its rules do not fit the database.", hint);
    }
  }

  void require_there(const View& relation) const {
    const ViewFacts& facts = *known_.views.at(&relation);
    if (!facts.exists) throw Error(Code::invalid_query, relation.name + " is not in the database.");
    require_readable(relation, facts);
  }

  // Alone, so that a name that is no column of its own cannot turn out to be one of a caller's outer query.
  void read_sql(const Describe& describe) {
    const bool has_outputs = static_cast<bool>((*rules_.statement.select)["targetList"]);
    if (!has_outputs && view_.where.empty()) return;
    const CheckedSelect checked(rules_.statement, *rules_.ungoverned, known_);
    governed_.rules_sql = checked.sql();
    governed_.extensions = checked.resolution().extensions();
    if (!has_outputs) return;
    const std::vector<ColumnFacts> outputs = describe(checked);
    auto output = outputs.begin();
    for (const Mask& mask : view_.masks) {
      if (!mask.expression.empty()) mask_results_[&mask] = *output++;
    }
    for (; output != outputs.end(); ++output) {
      if (has_column(output->name))
        throw Error(Code::invalid_query, "Its sql has two columns named " + output->name + '.');
      columns_.push_back(*output);
    }
  }

  // If it was misspelled or has been renamed, the column that was meant would be shown as it is.
  void require_named_columns() const {
    const auto require = [&](const std::string& name, std::string_view key) {
      if (has_column(name) || (view_.show && base::contains(*view_.show, name))) return;
      throw Error(Code::invalid_query,
                  fmt::format("The catalog names {} under {}, but there is no such column.", name, key));
    };
    for (const std::string& name : view_.hide) require(name, "hide");
    for (const Mask& mask : view_.masks) require(mask.column, "mask");
  }

  void choose_columns() {
    bool has_whole_key = true;
    facts_.columns.reserve(columns_.size());
    governed_.targets.reserve(columns_.size());
    for (const ColumnFacts& column : columns_) {
      const Mask* mask = view_.mask_on(column.name);
      const bool is_replaced = mask != nullptr && !mask->expression.empty();
      const bool is_shown = (column.readable || is_replaced) && view_.shows(column.name);
      if (column.is_in_primary_key) has_whole_key &= is_shown && !is_replaced;
      if (!is_shown) continue;
      facts_.columns.push_back(mask == nullptr ? column : masked(column, *mask));
      governed_.targets.push_back(target_for(column, mask));
    }
    for (ColumnFacts& column : facts_.columns) column.is_in_primary_key &= has_whole_key;
  }

  std::string target_for(const ColumnFacts& column, const Mask* mask) const {
    if (mask == nullptr) return reference_to(view_, column);
    const std::string value =
        mask->expression.empty() ? hash_of(column, reference_to(view_, column)) : enclosed(mask->expression);
    return value + " AS " + quote_identifier(column.name);
  }

  ColumnFacts masked(const ColumnFacts& column, const Mask& mask) const {
    ColumnFacts result = mask.expression.empty()
                             ? ColumnFacts{.declared_type = "text", .is_not_null = column.is_not_null}
                             : mask_results_.at(&mask);
    DataType type = mask.expression.empty() ? DataType{"text", "text"} : *result.type;
    type.enum_values.clear();
    type.own_types.clear();
    result.type = std::make_shared<const DataType>(std::move(type));
    result.name = column.name;
    result.comment = column.comment;
    result.storage = {};
    result.is_in_primary_key = column.is_in_primary_key;
    return result;
  }

  bool has_column(const std::string& name) const { return std::ranges::count(columns_, name, &ColumnFacts::name) > 0; }

  const View& view_;
  const Rules& rules_;
  DatabaseFacts known_;
  std::vector<ColumnFacts> columns_;  // Before the rules.
  std::unordered_map<const Mask*, ColumnFacts> mask_results_;
  ViewFacts facts_;
  Governed governed_;
};

}  // namespace

// If the column has just been dropped or renamed, this must fail. A bare name could then mean the whole row, or a value
// of the caller's outer query. With the table's name in front, it could call a function of that name on the row.
std::string reference_to(const View& view, const ColumnFacts& column) {
  const bool stays_bare = !view.sql.empty() || builtin_functions().contains(column.name);
  return (stays_bare ? "" : quote_identifier(view.id.name) + '.') + quote_identifier(column.name);
}

std::vector<const View*> relations_behind(const std::vector<const View*>& views) {
  if (std::ranges::none_of(views, &View::has_rules)) return views;
  std::vector<const View*> relations;
  std::unordered_set<const View*> seen;
  for (const View* view : views) {
    for (const View* relation : view->has_rules() ? rules_of(*view).statement.views() : std::vector{view}) {
      if (seen.insert(relation).second) relations.push_back(relation);
    }
  }
  return relations;
}

ViewFacts govern(const View& view, const DatabaseFacts& database, const Describe& describe) {
  return Governor(view, database).facts(describe);
}

}  // namespace policy
