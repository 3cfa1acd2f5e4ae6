// A statement with every name bound to what it means, by PostgreSQL's own rules of scope.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "policy/resolve/deadline.h"
#include "policy/resolve/statement.h"
#include "policy/schema/facts.h"

namespace policy {

struct Query;
struct Source;

struct Column {
  std::string name;
  Shape shape;
  const Source* source = nullptr;
  std::size_t position = 0;
  const ColumnFacts* facts = nullptr;  // Of a view's column.
};

// A view, subquery, CTE or function in FROM. Each mention of a view or CTE is a source of its own.
struct Source {
  const Node* node = nullptr;
  std::string alias;
  const View* view = nullptr;
  const Query* query = nullptr;  // Null for a recursive CTE's mention of itself.
  std::vector<Column> columns;
};

// A source, or a join of two items.
struct FromItem {
  const Source* source = nullptr;
  const Node* join = nullptr;
  const FromItem* left = nullptr;
  const FromItem* right = nullptr;
  std::vector<std::pair<const Column*, const Column*>> merged;  // By USING or NATURAL.

  bool is_inner() const { return (*join)["jointype"].text() == "JOIN_INNER"; }
  // Whether the join keeps rows for which this side, its left or its right, has no match.
  bool is_optional(const FromItem& side) const {
    const std::string_view type = (*join)["jointype"].text();
    return type == "JOIN_FULL" || type == (&side == right ? "JOIN_LEFT" : "JOIN_RIGHT");
  }
  // It and each item within it, those on the left first.
  void for_each(const std::function<void(const FromItem&)>& visit) const {
    visit(*this);
    if (join == nullptr) return;
    for (const FromItem* side : {left, right}) side->for_each(visit);
  }
};

struct Output {
  std::string name;
  Shape shape;
  const Node* expression = nullptr;
  const Column* column = nullptr;  // Of an output that a star stands for.
};

// One SELECT, VALUES or set operation.
struct Query {
  const Node* node = nullptr;
  std::vector<const FromItem*> from;
  std::vector<Output> outputs;
  bool has_unknown_outputs = false;
  const Query* left = nullptr;
  const Query* right = nullptr;
};

class Resolution {
 public:
  // Throws INVALID_QUERY for a name that cannot be confirmed as a column, since `x.f` would then call the function f.
  // So it does for any node that it has not accounted for. All but the deadline must outlive the resolution.
  Resolution(const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
             const Deadline& deadline = {});
  Resolution(const Resolution&) = delete;
  Resolution& operator=(const Resolution&) = delete;

  const Query& root() const { return *root_; }
  // Every SelectStmt of the statement has one.
  const Query& query_of(const Node& select) const { return *queries_by_node_.at(&select); }

  // What a ColumnRef means; null for a whole row, and for a bare name among columns that are not known.
  const Column* column_of(const Node& reference) const { return find(columns_by_node_, reference); }
  // The view that a ColumnRef names before a dot, or as a whole row; else null.
  const Source* owner_of(const Node& reference) const { return find(owners_by_node_, reference); }
  // The output that an item of GROUP BY, ORDER BY or DISTINCT ON names by alias or number, if it does.
  const Output* output_of(const Node& item) const { return find(outputs_by_node_, item); }

  const std::deque<Query>& queries() const { return queries_; }
  // The views' columns that the statement reads, by any means. They may repeat.
  const std::vector<const Column*>& used_columns() const { return used_columns_; }
  // The extensions whose types the columns in use have.
  const std::vector<Extension>& extensions() const { return extensions_; }

 private:
  friend class Resolver;

  template <class T>
  using ByNode = std::unordered_map<const Node*, const T*>;

  template <class T>
  static const T* find(const ByNode<T>& map, const Node& node) {
    const auto found = map.find(&node);
    return found == map.end() ? nullptr : found->second;
  }

  const Query* root_ = nullptr;
  std::deque<Query> queries_;
  std::deque<Source> sources_;
  std::deque<FromItem> items_;
  ByNode<Query> queries_by_node_;
  ByNode<Column> columns_by_node_;
  ByNode<Source> owners_by_node_;
  ByNode<Output> outputs_by_node_;
  std::vector<const Column*> used_columns_;
  std::vector<Extension> extensions_;
};

// Safety must not rest on the resolver. While one of these lives, the resolver takes each name of a caller's for some
// other column, so that a test can show that it does not. Make one at a time.
class MisledResolver {
 public:
  MisledResolver() { is_active_ = true; }
  MisledResolver(const MisledResolver&) = delete;
  ~MisledResolver() { is_active_ = false; }

  static bool is_active() { return is_active_; }

 private:
  static inline std::atomic<bool> is_active_ = false;
};

}  // namespace policy
