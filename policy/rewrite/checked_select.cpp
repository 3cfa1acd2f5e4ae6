#include "policy/rewrite/checked_select.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/rewrite/rewritten.h"
#include "policy/rewrite/rules.h"
#include "policy/validate/database_encoding.h"
#include "policy/validate/disguised_calls.h"
#include "policy/validate/plan_growth.h"
#include "policy/validate/text_parameters.h"

namespace policy {

using base::Code;
using base::Error;

void require_readable(const View& view, const ViewFacts& facts) {
  constexpr const char* hint = "Use another view, and tell the administrator.";
  if (view.has_rules() && !facts.governed) throw std::logic_error("the facts of " + view.name + " ignore its rules");
  if (facts.governed && facts.governed->refusal) throw Error(*facts.governed->refusal);
  if (!facts.exists) {
    throw Error(Code::invalid_query, view.name + " is listed in the catalog, but is missing from the database.", hint);
  }
  if (!facts.columns.empty() && std::ranges::none_of(facts.columns, &ColumnFacts::readable)) {
    throw Error(Code::permission_denied, view.name + " is listed in the catalog, but reading it was not granted.",
                hint);
  }
}

bool leaks_tenants(const View& view, const ViewFacts& facts) {
  if (view.has_rules()) return !facts.governed || facts.governed->leaks_tenants;
  // Without a barrier, a caller's failing cast can run before the view's own filter and quote another tenant's row.
  return view.bypasses_rls ? facts.filters_without_barrier() : facts.skips_row_security;
}

CheckedSelect::CheckedSelect(const Statement& statement, const Catalog& catalog, DatabaseFacts database,
                             const std::vector<Parameter>& parameters, const Deadline& deadline)
    : statement_(statement), database_(std::move(database)) {
  for (const int number : statement.parameters) {
    if (number < 1 || static_cast<std::size_t>(number) > parameters.size()) {
      throw Error(Code::invalid_query, fmt::format("There is no parameter ${}.", number),
                  "Write the value in the SQL.");
    }
  }
  for (const View* view : statement.views()) {
    const ViewFacts& facts = *database_.views.at(view);
    require_readable(*view, facts);
    if (catalog.ungoverned) require_safe_setup(*view, catalog);
    if (facts.has_closed_table) {
      warnings_.push_back({base::WarningCode::no_visible_rows,
                           fmt::format("{} reads a table of which row-level security lets this role see no row. Do not "
                                       "take missing rows or a zero for a fact; tell the administrator.",
                                       view->name)});
    }
  }
  require_same_names_in(database_.encoding, *statement.tree);
  resolution_ = std::make_unique<Resolution>(statement, catalog, database_, deadline);
  refuse_growing_plans(statement, *resolution_);
  choose_search_path(catalog, deadline);
  if (catalog.ungoverned) {
    const Original original{statement_, *resolution_, catalog, database_, parameters, deadline};
    if (const RewritePlan plan(original); !plan.changes_nothing()) {
      rewritten_ = std::make_shared<Rewritten>(original, plan);
      take_over_from_rewritten();
      return;
    }
  }

  UntypedCopies copies =
      statement.parameters.empty() ? UntypedCopies() : untype_compared_text(statement, bound(), parameters);
  copied_parameters_ = std::move(copies.originals);
  plan_.insertions.insert(plan_.insertions.begin(), copies.insertions.begin(), copies.insertions.end());
  sql_ = spliced(*statement_.tree, plan_.insertions).text();
}

const BoundStatement& CheckedSelect::bound() const {
  if (!bound_) bound_ = std::make_unique<const BoundStatement>(*resolution_);
  return *bound_;
}

void CheckedSelect::require_safe_setup(const View& view, const Catalog& catalog) {
  if (catalog.tenant && leaks_tenants(view, *database_.views.at(&view))) {
    throw Error(Code::unsafe_setup, fmt::format("{} could show other tenants' rows, so it is not served.", view.name),
                view.bypasses_rls ? "An administrator must make the view security_barrier."
                                  : "It skips row-level security. An administrator must fix that: `check` says how. A "
                                    "view usually needs security_invoker.");
  }
  const Protection& protection = database_.protections.at(&view);
  if (const Doubt* doubt = protection.open_doubt()) throw doubt->refusal_of(view.name);
  base::append(protection_.revealing_indexes, protection.revealing_indexes);
  protection_.has_unnamed_revealing_indexes |= protection.has_unnamed_revealing_indexes;
  protection_.can_quote_hidden_values |= protection.can_quote_hidden_values;
  // The estimate for a GROUP BY on a mask of SQL is the number of its raw values.
  has_secret_estimates_ |= catalog.tenant || protection.hides_rows() || protection.has_secret_group_sizes ||
                           std::ranges::any_of(view.masks, [](const Mask& mask) { return !mask.expression.empty(); });
}

void CheckedSelect::take_over_from_rewritten() {
  const CheckedSelect& checked = rewritten_->checked();
  sql_ = checked.sql();
  plan_.search_path = checked.search_path();
  confirmation_ = rewritten_->confirmation();
  copied_parameters_ = checked.copied_parameters();
  for (const base::Warning& warning : checked.warnings()) {
    // The others would name the relations behind the rules, and were given for the views already.
    if (warning.code == base::WarningCode::search_path) do_without_role_path();
  }
}

bool CheckedSelect::needs_mask_key() const {
  return rewritten_ &&
         std::ranges::any_of(statement_.relations, [](const RelationUse& use) { return hashes(*use.view); });
}

// One path lasts from parsing to running, so the functions behind the views get the role's only if the caller's own
// text is safe under it too.
void CheckedSelect::choose_search_path(const Catalog& catalog, const Deadline& deadline) {
  const auto plan_with = [&](const std::vector<std::string>& first_schemas) {
    plan_ = plan_lookups(statement_, *resolution_, catalog, database_, first_schemas);
    confirmation_ = refuse_disguised_calls(statement_, catalog, database_, plan_.schemas, deadline);
  };
  if (!database_.role_path) return plan_with({});
  try {
    plan_with(*database_.role_path);
  } catch (const Error& refusal) {
    if (refusal.code != Code::function_not_allowed && refusal.code != Code::invalid_query) throw;
    plan_with({});
    do_without_role_path();
  }
}

// A function that decides what a view or a policy hides could then decide otherwise.
void CheckedSelect::do_without_role_path() {
  if (!database_.protections.empty() && views_call_pathless_function(statement_, database_)) {
    throw Error(Code::unsafe_setup,
                "A function behind this statement's views needs the role's search path, on which a name in the "
                "statement could mean something that is not allowed.",
                "Use other operators or names, and tell the administrator, who can give the function a search path of "
                "its own.");
  }
  base::add_once(warnings_,
                 {base::WarningCode::search_path,
                  "A function behind this statement could not be given the role's search path, so the answer "
                  "may be wrong. Tell the administrator, who can give the function a search path of its own."});
}

std::string CheckedSelect::sql_leaving_bare(const std::string& function) const {
  if (rewritten_) return rewritten_->checked().sql_leaving_bare(function);
  std::unordered_set<std::size_t> calls;
  for (const Use& call : statement_.functions) {
    if (call.name.name == function) calls.insert(static_cast<std::size_t>(call.location));
  }
  std::vector<Edit> insertions = plan_.insertions;
  std::erase_if(insertions, [&](const Edit& edit) { return calls.contains(edit.start); });
  return spliced(*statement_.tree, insertions).text();
}

std::size_t CheckedSelect::original_position(std::size_t position) const {
  if (position == 0) return 0;
  if (rewritten_) return rewritten_->original_position(rewritten_->checked().original_position(position));
  return statement_.tree->position(
      spliced(*statement_.tree, plan_.insertions).origin_of(base::first_characters(sql_, position - 1).size()));
}

}  // namespace policy
