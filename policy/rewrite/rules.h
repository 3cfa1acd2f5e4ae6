// A view's `sql`, `where` and masks, as far as they can be checked without a database.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "policy/resolve/statement.h"

namespace policy {

struct Rules {
  std::shared_ptr<const Catalog> ungoverned;  // The catalog's.
  const View* relation = nullptr;             // The view's own there; null if it has `sql`.
  // Holds all the administrator's SQL. It selects each mask's expression and then, if the view has `sql`, its columns.
  Statement statement;
};

// Reads the SQL of all views' rules, and then gives each view its Rules.
class RuleReader {
 public:
  // `catalog` must have its tenant and allowances. Both arguments must outlive the reader.
  RuleReader(const Catalog& catalog, std::vector<View>& views);

  // These return the text with a schema before each relation, so that no CTE of a caller's can stand in for one.
  // They throw Error unless it is one SELECT, or one expression, that the validator accepts.
  std::string read_select(const std::string& sql);
  std::string read_expression(const std::string& sql);

  // Returns Catalog::ungoverned.
  std::shared_ptr<const Catalog> finish();

 private:
  std::string qualified(const std::shared_ptr<const ParseTree>& tree);
  std::string schema_of(const Node& relation) const;
  void require_only_the_tenant(const Node& call) const;
  Views ungoverned_views() const;

  const Catalog& catalog_;
  std::vector<View>& views_;
  Allowances allow_;
  std::vector<Name> named_;
};

// The mentions of relations in a view's Rules::statement for which its own bypasses_rls does not speak. That is about
// the view's rows, and not about what a mask or its `where` looks up.
std::vector<RelationUse> not_vouched_for_by(const View& view);

// Absent if it has none.
const Node& where_of(const View& view);
// Visits each node of the view's `sql` and `where`, and none of its masks or of its own name in FROM.
void for_each_filter_node(const View& view, const std::function<void(const Node&)>& visit);
// Whether those call any of these functions.
bool filter_calls(const View& view, const std::vector<Name>& functions);

// What stands in FROM for the view's rows, before its rules.
std::string rows_of(const View& view);

// In parentheses, with a line break to end a final comment.
std::string enclosed(const std::string& sql);

bool hashes(const View& view);

}  // namespace policy
