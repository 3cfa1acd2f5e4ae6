#pragma once

#include <memory>
#include <string>

#include "policy/bind/bound_statement.h"
#include "policy/parse/spliced_sql.h"
#include "policy/validate/lookup_plan.h"

namespace policy {

class Rewritten;

// Proof that a statement passed the validator. The database layer runs no caller's SQL in any other form.
class CheckedSelect {
 public:
  // The second half of validation, after Statement. `database` must hold each of the statement's views, and the
  // statement and the catalog must outlive the result. Throws Error.
  CheckedSelect(const Statement& statement, const Catalog& catalog, DatabaseFacts database,
                const std::vector<Parameter>& parameters = {}, const Deadline& deadline = {});

  // The caller's own text, with schemas inserted, a subquery for each view that needs one, and no final semicolon.
  const std::string& sql() const { return sql_; }
  const std::string& search_path() const { return plan_.search_path; }
  // If not empty, a SELECT that must be parsed before sql() is, in the same transaction: see disguised_calls.h.
  const std::string& confirmation() const { return confirmation_; }
  // Of the caller's own statement.
  const Resolution& resolution() const { return *resolution_; }
  const BoundStatement& bound() const;
  const ViewFacts& facts_of(const View& view) const { return *database_.views.at(&view); }
  // sql() has a further parameter, with no type, for each of these indexes: see text_parameters.h.
  const std::vector<std::size_t>& copied_parameters() const { return copied_parameters_; }
  // Of ways in which the database's set-up, and not the statement, may make the answer mislead.
  const std::vector<base::Warning>& warnings() const { return warnings_; }
  // Whether sql() hashes a column: see mask_key.h.
  bool needs_mask_key() const;
  // Whether the planner's estimates for sql() take in what the caller may not see.
  bool has_secret_estimates() const { return has_secret_estimates_; }
  // Of all its views together, as far as running it must heed that: what errors may quote, and which plans reveal.
  const Protection& protection() const { return protection_; }

  // As sql(), but with no schema before the calls of this function. Only for parsing, to explain a failure.
  std::string sql_leaving_bare(const std::string& function) const;

  // Maps a position in sql(), as PostgreSQL reports it, to the caller's text. One within a view's rules gives 0.
  std::size_t original_position(std::size_t position) const;

 private:
  void choose_search_path(const Catalog& catalog, const Deadline& deadline);
  void do_without_role_path();
  void require_safe_setup(const View& view, const Catalog& catalog);
  void take_over_from_rewritten();

  const Statement& statement_;
  DatabaseFacts database_;
  std::unique_ptr<const Resolution> resolution_;
  mutable std::unique_ptr<const BoundStatement> bound_;  // When first asked for. A rewritten statement seldom is.
  LookupPlan plan_;
  std::string sql_;
  std::string confirmation_;
  std::vector<std::size_t> copied_parameters_;
  std::vector<base::Warning> warnings_;
  std::shared_ptr<const Rewritten> rewritten_;
  bool has_secret_estimates_ = false;
  Protection protection_;
};

// Throws for a listed view that the database lacks, of which the role may read nothing, or whose rules do not
// fit it.
void require_readable(const View& view, const ViewFacts& facts);

// Whether reading this view could show one tenant the rows of another.
bool leaks_tenants(const View& view, const ViewFacts& facts);

}  // namespace policy
