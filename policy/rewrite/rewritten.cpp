#include "policy/rewrite/rewritten.h"

#include <fmt/core.h>

#include <stdexcept>

#include "base/text.h"
#include "policy/rewrite/grouping.h"
#include "policy/rewrite/mentions.h"
#include "policy/rewrite/rules.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

// Bounds the second parse tree, since each mention of a view repeats its rules.
constexpr std::size_t most_added_bytes = 128 << 10;

// A subquery names every column that is shown. One that merely passes through it needs no operators on the path.
std::shared_ptr<const ViewFacts> with_only(const std::vector<Extension>& in_use,
                                           std::shared_ptr<const ViewFacts> facts) {
  const auto is_idle = [&](const Extension& extension) { return !base::contains(in_use, extension); };
  const auto has_idle = [&](const ColumnFacts& column) {
    return std::ranges::any_of(column.type->extensions, is_idle);
  };
  if (std::ranges::none_of(facts->columns, has_idle)) return facts;
  ViewFacts lighter = *facts;
  for (ColumnFacts& column : lighter.columns) {
    DataType type = *column.type;
    if (std::erase_if(type.extensions, is_idle) > 0) column.type = std::make_shared<const DataType>(std::move(type));
  }
  return std::make_shared<const ViewFacts>(std::move(lighter));
}

// Those of the caller's statement, and those of the relations that stand for its views.
DatabaseFacts ungoverned_facts(const Original& original, const Catalog& ungoverned) {
  std::vector<Extension> in_use = original.resolution.extensions();
  const std::vector<const View*> views = original.statement.views();
  for (const View* view : views) {
    const ViewFacts& facts = *original.database.views.at(view);
    for (const ColumnFacts& column : facts.columns) {
      const auto is_cast_to = [&](const Use& type) { return own_type_named(type.name, column) != nullptr; };
      if (std::ranges::none_of(original.statement.types, is_cast_to)) continue;
      for (const Extension& extension : column.type->extensions) base::add_once(in_use, extension);
    }
    if (!facts.governed) continue;
    for (const Extension& extension : facts.governed->extensions) base::add_once(in_use, extension);
  }
  DatabaseFacts known = original.database;
  known.protections.clear();
  for (const View* view : views) {
    const std::shared_ptr<const ViewFacts>& facts = original.database.views.at(view);
    if (!facts->governed) {
      known.views.try_emplace(&ungoverned.views.require(view->id), with_only(in_use, facts));
      continue;
    }
    for (const auto& [relation, behind] : facts->governed->relations) known.views[relation] = with_only(in_use, behind);
  }
  return known;
}

}  // namespace

Rewritten::Rewritten(const Original& original, const RewritePlan& plan) : original_tree_(*original.statement.tree) {
  rewrite(original, plan);
  try {
    validate(original);
  } catch (Error& error) {
    if (error.position == 0) throw;
    error.position = original_position(error.position);
    if (error.position != 0) throw;
    throw Error(error.code, "The rules of a view cannot be applied within this statement.",
                "Read the view in a simpler statement, and tell the administrator, who can run `check`.");
  }
  require_every_view_replaced(original, plan);
  confirm_rules(original);
}

void Rewritten::rewrite(const Original& original, const RewritePlan& plan) {
  Edits edits(original.statement.tree->sql(), most_added_bytes);
  Mentions mentions(original, plan, edits);
  mentions.replace_all();
  keep_grouping_by_keys(original, mentions, edits);
  sql_ = edits.result();
  has_semi_joins_ = mentions.has_semi_joins();
}

void Rewritten::validate(const Original& original) {
  const Catalog& ungoverned = *original.catalog.ungoverned;
  statement_.emplace(std::make_shared<ParseTree>(sql_.text(), longest_parsable_sql), ungoverned);
  checked_.emplace(*statement_, ungoverned, ungoverned_facts(original, ungoverned), original.parameters,
                   original.deadline);
}

// Trusts nothing of the rewrite but which text is the caller's. There, only a view that needs nothing may be left.
void Rewritten::require_every_view_replaced(const Original& original, const RewritePlan& plan) const {
  for (const auto& [relation, node] : statement_->relations) {
    if (sql_.origin_of(static_cast<std::size_t>(node->location())) < 0) continue;
    if (plan.replaces(original.catalog.views.require(relation->id)))
      throw std::logic_error("a view's rules were not applied");
  }
}

// If a column that the rules name has just been dropped, the name could mean a column of the caller's outer query.
// So PostgreSQL parses the rules alone first, which also locks their relations.
void Rewritten::confirm_rules(const Original& original) {
  confirmation_ = checked_->confirmation();
  if (original.resolution.queries().size() == 1 && !has_semi_joins_) return;
  std::vector<std::string> tests;
  for (const View* view : original.statement.views()) {
    const std::shared_ptr<const Governed>& governed = original.database.views.at(view)->governed;
    if (governed && !governed->rules_sql.empty()) tests.push_back("EXISTS " + enclosed(governed->rules_sql));
  }
  if (tests.empty()) return;
  if (!confirmation_.empty()) tests.push_back("EXISTS " + enclosed(confirmation_));
  confirmation_ = fmt::format("SELECT ARRAY[{}]", base::join(tests));
}

std::size_t Rewritten::original_position(std::size_t position) const {
  if (position == 0) return 0;
  return original_tree_.position(sql_.origin_of(base::first_characters(sql_.text(), position - 1).size()));
}

}  // namespace policy
