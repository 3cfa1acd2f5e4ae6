#include "policy/validate/validator.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/validate/database_encoding.h"
#include "policy/validate/disguised_calls.h"

namespace policy {

using base::Code;
using base::Error;

void require_readable(const View& view, const ViewFacts& facts) {
  constexpr const char* hint = "Use another view, and tell the administrator.";
  if (!facts.exists) {
    throw Error(Code::invalid_query, view.name + " is listed in the catalog, but is missing from the database.", hint);
  }
  if (!facts.columns.empty() && std::ranges::none_of(facts.columns, &ColumnFacts::readable)) {
    throw Error(Code::permission_denied, view.name + " is listed in the catalog, but reading it was not granted.",
                hint);
  }
}

bool leaks_tenants(const View& view, const ViewFacts& facts) {
  // Without a barrier, a caller's failing cast can run before the view's own filter and quote another tenant's row.
  return view.bypasses_rls ? facts.is_plain_view && !facts.is_security_barrier : facts.skips_row_security;
}

CheckedSelect::CheckedSelect(const Statement& statement, const Catalog& catalog, DatabaseFacts database,
                             std::size_t parameter_count, const Deadline& deadline)
    : statement_(statement), database_(std::move(database)) {
  for (const int number : statement.parameters) {
    if (number < 1 || static_cast<std::size_t>(number) > parameter_count) {
      throw Error(Code::invalid_query, fmt::format("There is no parameter ${}.", number),
                  "Write the value in the SQL.");
    }
  }
  for (const View* view : statement.views()) {
    const ViewFacts& facts = *database_.views.at(view);
    require_readable(*view, facts);
    if (catalog.tenant && leaks_tenants(*view, facts)) {
      throw Error(Code::unsafe_setup,
                  fmt::format("{} could show other tenants' rows, so it is not served.", view->name),
                  view->bypasses_rls ? "An administrator must make the view security_barrier."
                                     : "It skips row-level security. An administrator must fix that, usually by "
                                       "making the view security_invoker.");
    }
  }
  require_same_names_in(database_.encoding, *statement.tree);
  resolution_ = std::make_unique<Resolution>(statement, catalog, database_, deadline);
  plan_ = plan_lookups(statement, *resolution_, catalog, database_);
  confirmation_ = refuse_disguised_calls(statement, catalog, database_, plan_.schemas, deadline);

  const std::string& original = statement.tree->sql();
  const Node& extent = statement.tree->statements().at(0);
  start_ = static_cast<std::size_t>(extent["stmt_location"].number());
  const auto length = static_cast<std::size_t>(extent["stmt_len"].number());
  const std::size_t end = length == 0 ? original.size() : start_ + length;
  std::size_t copied = start_;
  for (const Insertion& insertion : plan_.insertions) {
    sql_.append(original, copied, insertion.offset - copied).append(insertion.text);
    copied = insertion.offset;
  }
  sql_.append(original, copied, end - copied);
}

std::size_t CheckedSelect::original_position(std::size_t position) const {
  if (position == 0) return 0;
  std::size_t offset = start_ + base::first_characters(sql_, position - 1).size();
  for (const Insertion& insertion : plan_.insertions) {
    if (offset <= insertion.offset) break;
    offset -= std::min(insertion.text.size(), offset - insertion.offset);
  }
  return statement_.tree->position(static_cast<int>(offset));
}

}  // namespace policy
