// Builds a Resolution. Its three parts are in resolve_query.cpp, resolve_from.cpp and resolve_expression.cpp.
//
// The rule throughout: a column that PostgreSQL does not see must never be believed in. Where a row's columns are
// not known, fewer are assumed, never more. Nor may a column that PostgreSQL does see be missed without saying so: it
// would hide an outer name, and move the columns that an alias list renames.
#pragma once

#include <deque>
#include <unordered_map>

#include "policy/resolve/resolution.h"
#include "policy/resolve/visible_names.h"

namespace policy {

class Resolver {
 public:
  Resolver(Resolution& resolution, const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
           const Deadline& deadline)
      : resolution_(resolution),
        statement_(statement),
        catalog_(catalog),
        database_(database),
        deadline_(deadline),
        is_accounted_for_(statement.tree->node_count()),
        columns_spent_(std::min(statement.tree->node_count() / nodes_per_column, most_spent_on_nodes)) {}

  // `cte` is the CommonTableExpr whose body this is, if any.
  const Query& query(const Node& select, const VisibleNames* outer, const Node* cte = nullptr);
  // Afterwards: refuses whatever it passed over, so that no later stage meets a node that was not resolved.
  void require_accounted_for(const Node& node) const;

 private:
  // The tree and the columns share one budget of memory.
  static constexpr std::size_t nodes_per_column = 6;
  static constexpr std::size_t most_spent_on_nodes = 70'000;

  struct Cte {
    const VisibleNames* outer = nullptr;
    bool started = false;
    const Query* first_arm = nullptr;  // Gives a recursive CTE its columns while the rest is resolved.
    const Query* whole = nullptr;
  };

  struct Resolved {
    const FromItem* item;
    std::vector<VisibleNames::Entry> entries;  // The last one holds the item's own columns.
  };

  struct Columns {
    std::vector<Field> fields;
    bool has_unknown = false;
  };

  // Queries
  const Cte& cte(const Node& definition);
  void plain_select(Query& query, VisibleNames& visible);
  void set_operation(Query& query, const VisibleNames& visible, const Node* cte);
  void values(Query& query, const VisibleNames& visible);
  void target(const Node& target, Query& query, const VisibleNames& visible);
  void expand_star(const Node& reference, Query& query, const VisibleNames& visible);
  void sort_or_group_item(const Node& item, const Query& query, const VisibleNames& visible, bool prefers_input);

  // FROM. `lateral` holds the items to the left, which only LATERAL subqueries and functions see.
  Resolved from_item(const Node& node, const VisibleNames& lateral);
  Resolved view(const Node& node, const View& view);
  Resolved cte_mention(const Node& node, const Node& definition);
  Resolved functions(const Node& node, const VisibleNames& lateral);
  Resolved json_table(const Node& node, const VisibleNames& lateral);
  Resolved join(const Node& node, const VisibleNames& lateral);
  const Column* merged_column(const Node& join, const Column& left, const Column& right);
  Source& add_source(const Node& node, std::string_view name, std::vector<Field> fields);
  Range& add_range(const Source& source, bool has_unknown_columns);
  Resolved finish(const Source& source, Range& range);
  void rename(Columns& columns, const Node& names, const Node& at) const;
  std::optional<std::string> result_name(const Node& function) const;
  static Columns columns_of(const Query& query);

  // Expressions
  Shape expression(const Node& node, const VisibleNames& visible);
  Shape column_reference(const Node& node, const VisibleNames& visible);
  const Range& range_of(const Node& reference, const VisibleNames& visible);
  void note_owner(const Node& reference, const Range& range);
  Shape bare_name(const Node& node, const VisibleNames& visible);
  Shape bind(const Node& reference, const Binding& binding);
  Shape whole_row(const Node& reference, const Range& range);
  void use_every_column(const Node& reference, const Range& range);
  Shape indirection(const Node& node, const VisibleNames& visible);
  Shape call(const Node& node, const VisibleNames& visible);
  Shape subquery(const Node& link, const VisibleNames& visible);
  Shape type(const Node& type_name);
  bool is_allowed_operator(const Node& node) const;
  const AllowedFacts* allowed_facts(const Node& call) const;
  void use(const Column& column);

  void account_for(const Node& node);
  void spend(std::size_t columns);
  [[noreturn]] void fail(const Node& at, std::string message, std::string hint) const;

  Resolution& resolution_;
  const Statement& statement_;
  const Catalog& catalog_;
  const DatabaseFacts& database_;
  const Deadline& deadline_;
  std::vector<bool> is_accounted_for_;  // By each node's id.
  std::size_t columns_spent_;
  std::unordered_map<const Node*, Cte> ctes_;
  std::deque<Range> ranges_;
  int depth_ = 0;
};

}  // namespace policy
