// Which tables an entry's own `sql` shows whatever the tenant. It is held to the same ties as a view in the database.

#include <map>

#include "base/text.h"
#include "policy/bind/nulls.h"
#include "policy/rewrite/checked_select.h"
#include "policy/rewrite/pushdown.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

// Its outputs take in rows that a condition from above would remove.
bool mixes_rows(const Node& select) {
  return select["limitCount"] || select["limitOffset"] || !select["distinctClause"].at(0).kind().empty() ||
         has_node(select["groupClause"], [](const Node& node) { return node.is("GroupingSet"); }) ||
         has_node(select["targetList"], [](const Node& node) { return node.is("WindowDef"); });
}

class ScansOfSql {
 public:
  ScansOfSql(const Listed& listed, const BoundStatement& bound) : listed_(listed), bound_(bound) {
    for (const Source* source : bound.sources()) {
      ++mentions_[source->query];
      const Lineage* lineage = listed.lineage_at(*source->node);
      if (lineage == nullptr) continue;
      first_scan_[source] = scans_.append(lineage->scans);
      for (const Scan& scan : lineage->scans.all) originals_.push_back(&scan);
    }
    for (const Expr& each : bound.expressions()) {
      if (each.is(Expr::Kind::column)) columns_[each.node] = &each;
    }
    // Inner queries first, for the outer joins in them.
    for (auto query = bound.queries().rbegin(); query != bound.queries().rend(); ++query) {
      const Expr& where = bound.of((*(*query)->node)["whereClause"]);
      for (const FromItem* item : (*query)->from) apply_joins(*item, where);
      apply(where, sources_in(**query));
    }
    // The root's own outputs are masks.
    for (const Source* source : sources_in(bound.resolution().root())) show(*source);
  }

  std::vector<const Scan*> open_to_all() const {
    std::vector<const Scan*> open;
    for (const Scan* scan : scans_.open_to_all(listed_.around.tenant_facts().columns, pinned_, shared_)) {
      const auto index = static_cast<std::size_t>(scan - scans_.all.data());
      if (shown_.contains(index)) open.push_back(originals_[index]);
    }
    return open;
  }

 private:
  using Sources = std::vector<const Source*>;

  void show(const Source& source) {
    if (source.query != nullptr) return show(*source.query);
    if (!first_scan_.contains(&source)) return show_subqueries_in(*source.node);
    for (std::size_t i = 0; i < listed_.lineage_at(*source.node)->scans.all.size(); ++i)
      shown_.insert(first_scan_.at(&source) + i);
  }

  void show(const Query& query) {
    if (!shown_queries_.insert(&query).second) return;
    for (const Query* arm : {query.left, query.right}) {
      if (arm != nullptr) show(*arm);
    }
    for (const Source* source : sources_in(query)) show(*source);
    for (const char* clause : {"targetList", "valuesLists"}) show_subqueries_in((*query.node)[clause]);
  }

  void show_subqueries_in(const Node& node) {
    if (node.is("SelectStmt")) return show(bound_.resolution().query_of(node));
    for (const Node& child : node) show_subqueries_in(child);
  }

  std::vector<ScanColumn> origins_of(const Expr& value) const {
    const Origin& origin = value.origin;
    if (!origin || !first_scan_.contains(origin.source)) return {};
    std::vector<ScanColumn> origins = listed_.lineage_at(*origin.source->node)->restricted_by({origin.column->name});
    for (ScanColumn& each : origins) each.scan += first_scan_.at(origin.source);
    return origins;
  }

  // The scans' columns that a condition on it restricts, if it can remove the rows of these sources.
  std::vector<ScanColumn> restricted_by(const Expr& value, const Sources& targets, bool admits_null = false) const {
    const Expr& column = value.under_casts();
    const Source* source = column.column != nullptr ? column.column->source : nullptr;
    if (!base::contains(targets, source) || (admits_null && optional_.contains(source))) return {};
    if (source->query == nullptr) {
      std::vector<ScanColumn> origins = origins_of(column);
      std::erase_if(origins, [&](const ScanColumn& each) { return admits_null && scans_.all[each.scan].is_optional; });
      return origins;
    }
    if (mentions_.at(source->query) > 1 || mixes_rows(*source->query->node)) return {};
    return restricted_by(*column.definition, sources_in(*source->query), admits_null);
  }

  void link(const Expr& restricted, const Expr& other, const Sources& targets) {
    const std::vector<ScanColumn> others = origins_of(other);
    if (others.empty()) return;
    for (const ScanColumn& column : restricted_by(restricted, targets)) scans_.links.push_back({column, others});
  }

  // A join's condition does not remove the rows of a side that it preserves, unless WHERE removes those without a
  // match.
  void apply_joins(const FromItem& join, const Expr& where) {
    if (join.join == nullptr) return;
    Sources targets;
    Sources optional;
    for (const auto& [side, other] : {std::pair(join.left, join.right), std::pair(join.right, join.left)}) {
      apply_joins(*side, where);
      const Sources others = sources_in({.from = {other}});
      const NullColumns unmatched(
          [&](const Expr& value) { return value.column != nullptr && base::contains(others, value.column->source); });
      const bool is_preserved = join.is_optional(*other) && unmatched.rejects_null(where) == nullptr;
      std::ranges::copy(is_preserved ? others : sources_in({.from = {side}}),
                        std::back_inserter(is_preserved ? optional : targets));
    }
    for (const auto& [left, right] : join.merged) {
      link(bound_.of(*left), bound_.of(*right), targets);
      link(bound_.of(*right), bound_.of(*left), targets);
    }
    apply(bound_.of((*join.join)["quals"]), targets);
    optional_.insert(optional.begin(), optional.end());
  }

  void apply(const Expr& condition, const Sources& targets) {
    for (const Expr* part : conjuncts(condition)) {
      if (part->name == "=" && !part->is_negated && part->operands.size() == 2) {
        link(part->first(), part->second(), targets);
        link(part->second(), part->first(), targets);
      }
    }
    if (condition.node == nullptr || !listed_.around.catalog.tenant) return;
    for (const Node* part : conjuncts(*condition.node)) pin(*part, targets);
  }

  void pin(const Node& part, const Sources& targets) {
    const std::set<std::string> names = listed_.tenant_filter().columns_tied_by(part);
    if (names.empty()) return;
    const bool admits_null = may_admit_null(part);
    std::vector<ScanColumn> tied;
    for_each_node(part, [&](const Node& node) {
      if (columns_.contains(&node) && names_column(node, names))
        std::ranges::copy(restricted_by(*columns_.at(&node), targets, admits_null), std::back_inserter(tied));
    });
    for (const ScanColumn& column : tied) {
      // Alternatives on two tables tie neither.
      if (part.is("BoolExpr") && std::ranges::count(tied, column.scan, &ScanColumn::scan) != std::ssize(tied)) return;
      (leaves_no_row_shared(part, column) ? pinned_ : shared_).push_back(column);
    }
  }

  const Listed& listed_;
  const BoundStatement& bound_;
  Scans scans_;
  std::vector<const Scan*> originals_;
  std::map<const Source*, std::size_t> first_scan_;
  std::map<const Query*, int> mentions_;  // A condition on one mention of a CTE leaves the others as they are.
  std::map<const Node*, const Expr*> columns_;
  std::vector<ScanColumn> pinned_;
  std::vector<ScanColumn> shared_;
  std::set<const Source*> optional_;
  std::set<std::size_t> shown_;
  std::set<const Query*> shown_queries_;
};

}  // namespace

std::vector<const Scan*> scans_of_sql_open_to_all(const Listed& listed) {
  const std::shared_ptr<const Governed>& governed = listed.facts.governed;
  if (!governed || !governed->rules) return {};  // Its rules do not fit, so it is not served.
  return ScansOfSql(listed, governed->rules->bound()).open_to_all();
}

}  // namespace policy
