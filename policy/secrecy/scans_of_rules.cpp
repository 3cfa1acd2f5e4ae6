// Reads an entry's `sql`, `where` and masks for the tables that they show, the ties that they make and what they sort
// by, as the Tracer reads a view in the database.

#include <map>

#include "base/text.h"
#include "policy/bind/bound_statement.h"
#include "policy/lineage/ties.h"
#include "policy/parse/expressions.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

using Kind = Expr::Kind;
using Against = Expr::Against;

// Its outputs take in rows that a condition from above would remove.
bool mixes_rows(const Node& select) {
  const auto takes_in_others = [](const Node& node) { return node.is("GroupingSet") || node.is("WindowDef"); };
  return select["limitCount"] || select["limitOffset"] || !select["distinctClause"].at(0).kind().empty() ||
         has_node(select["groupClause"], takes_in_others) || has_node(select["targetList"], takes_in_others) ||
         has_node(select["sortClause"], takes_in_others) ||
         (select["larg"] && (mixes_rows(select["larg"]) || mixes_rows(select["rarg"])));
}

// Any call may be of an aggregate.
bool may_give_a_row_for_none(const Node& select) {
  const auto is_call = [](const Node& node) { return node.is("FuncCall") || node.kind().ends_with("Agg"); };
  return select["groupClause"] || select["havingClause"] || has_node(select["targetList"], is_call) ||
         has_node(select["sortClause"], is_call);
}

bool depends_on_rows(const Node& node) {
  return node.is("ColumnRef") || node.is("RangeVar") || node["agg_star"] || node["over"];
}

class ScansOfRules {
 public:
  ScansOfRules(const Listed& listed, const BoundStatement& bound)
      : listed_(listed), bound_(bound), tenant_(listed.tenant_filter()) {
    for (const Source* source : bound.sources()) {
      ++mentions_[source->query];
      const Lineage* lineage = listed.lineage_at(*source->node);
      if (lineage != nullptr) first_scan_[source] = scans_.append(lineage->scans);
      if (source->view == nullptr && source->query == nullptr && source->node->is("RangeVar")) is_recursive_ = true;
    }
    for (const Expr& each : bound.expressions()) {
      if (each.is(Kind::column)) columns_[each.node] = &each;
    }
    for (const Query* query : bound.queries()) apply(*query);
    const ScanSet& shown = apply(bound.resolution().root());
    for (std::size_t i = 0; i < scans_.all.size(); ++i) scans_.all[i].is_shown &= shown.contains(i);
    for (const Query* query : bound.queries()) add_sorts_of(*query);
  }

  Given take() {
    Given given;
    const Query& root = bound_.resolution().root();
    for (std::size_t i = 0; i < root.outputs.size(); ++i) {
      // The others are masks.
      if (root.outputs[i].expression != nullptr) continue;
      given.columns.push_back(value_of(bound_.output(root, i)));
      given.columns.back().name = root.outputs[i].name;
    }
    given.scans = std::move(scans_);
    return given;
  }

 private:
  // Those that give it rows or values; not those that a condition only tests.
  ScanSet scans_under(const Source& source) {
    if (source.query != nullptr) return apply(*source.query);
    ScanSet scans;
    add_subqueries_in(*source.node, scans);
    const Lineage* lineage = listed_.lineage_at(*source.node);
    for (std::size_t i = 0; lineage != nullptr && i < lineage->scans.all.size(); ++i)
      scans.insert(first_scan_.at(&source) + i);
    return scans;
  }

  void add_subqueries_in(const Node& node, ScanSet& scans) {
    if (node.is("SelectStmt")) return base::insert_all(scans, apply(bound_.resolution().query_of(node)));
    for (const Node& child : node) add_subqueries_in(child, scans);
  }

  // Once for each query, and after those that it reads. Returns the scans under it.
  const ScanSet& apply(const Query& query) {
    const auto [entry, is_new] = scans_by_query_.try_emplace(&query);
    ScanSet& scans = entry->second;
    if (!is_new) return scans;
    const Node& select = *query.node;
    for (const Query* arm : {query.left, query.right}) {
      if (arm != nullptr) base::insert_all(scans, apply(*arm));
    }
    for (const FromItem* item : query.from) scans.merge(apply_joins(*item));
    const Ties ties = ties_of(bound_.of(select["whereClause"]));
    ties.apply(scans_, scans);
    links_of_where_[&query] = ties.links;
    if (!mixes_rows(select)) ties_of(bound_.of(select["havingClause"])).apply(scans_, scans);
    for (const char* clause : {"targetList", "valuesLists"}) add_subqueries_in(select[clause], scans);
    return scans;
  }

  // Returns the scans under the item.
  ScanSet apply_joins(const FromItem& item) {
    if (item.join == nullptr) return scans_under(*item.source);
    ScanSet left = apply_joins(*item.left);
    const ScanSet right = apply_joins(*item.right);
    Ties ties = ties_of(bound_.of((*item.join)["quals"]));
    for (const auto& [one, other] : item.merged)
      ties.add(Ties::of_match(operand(bound_.of(*one)), Match::equality, operand(bound_.of(*other))));
    ties.apply_to_join(scans_, {left, item.is_optional(*item.left)}, {right, item.is_optional(*item.right)});
    base::insert_all(left, right);
    return left;
  }

  void add_sorts_of(const Query& query) {
    const Node& select = *query.node;
    const bool is_distinct = select["distinctClause"] && select["distinctClause"].at(0).kind().empty();
    const bool compares_all =
        is_distinct || (select["larg"] && !(select["all"] && select["op"].text() == "SETOP_UNION"));
    for (std::size_t i = 0; compares_all && i < query.outputs.size(); ++i)
      base::insert_all(scans_.sorted_by, sources_of(bound_.output(query, i)));
    for (const char* clause : {"groupClause", "distinctClause"}) {
      scans_.sorted_by.merge(sources_in(select[clause]));
      for_each_own_node(select[clause], [&](const Node& item) {
        if (const Output* output = bound_.resolution().output_of(item))
          base::insert_all(scans_.sorted_by,
                           sources_of(bound_.output(query, static_cast<std::size_t>(output - query.outputs.data()))));
      });
    }
    // From release 16, the rows that are sorted for one aggregate feed the others too.
    const bool collects = has_node(select["targetList"], [](const Node& node) {
      return node["funcname"].last_name().ends_with("agg") && !node["agg_distinct"] && !node["agg_order"];
    });
    for (const char* clause : {"targetList", "havingClause", "windowClause", "sortClause"}) {
      for_each_own_node(select[clause], [&](const Node& node) {
        if (node.is("WindowDef") || (collects && (node["agg_distinct"] || node["agg_order"])))
          scans_.sorted_by.merge(sources_in(node));
      });
    }
  }

  Sources sources_in(const Node& root) {
    Sources sources;
    for_each_node(root, [&](const Node& node) {
      if (columns_.contains(&node)) base::insert_all(sources, sources_of(*columns_.at(&node)));
    });
    return sources;
  }

  // A computed value counts among its own, so that a count, which has no others, can be told too.
  const Sources& sources_of(const Expr& value) {
    const auto [entry, is_new] = sources_.try_emplace(&value);
    Sources& sources = entry->second;
    if (!is_new) return sources;
    if (value.definition != nullptr) sources = sources_of(*value.definition);
    if (value.is(Kind::choice) && value.node == nullptr) {
      for (const Expr* arm : value.operands) base::insert_all(sources, sources_of(*arm));
    } else if (value.column != nullptr && value.definition == nullptr) {
      const Node& from = *value.column->source->node;
      const Lineage* lineage = listed_.lineage_at(from);
      const ColumnLineage* stored = lineage != nullptr ? lineage->column(value.column->facts->name) : nullptr;
      sources = stored != nullptr ? lineage->descent_of(*stored) : sources_in(from);
    } else if (value.column == nullptr && (value.is(Kind::column) || value.node == nullptr)) {
      sources = every_column();  // A whole row, or what is not known.
    } else if (value.column == nullptr && has_node(*value.node, depends_on_rows)) {
      sources.merge(sources_in(*value.node));
      sources.insert({{}, std::to_string(value.node->id())});
    }
    return sources;
  }

  Sources every_column() const {
    Sources sources;
    for (const auto& [source, first] : first_scan_) {
      const Lineage& lineage = *listed_.lineage_at(*source->node);
      for (const ColumnLineage& column : lineage.columns) sources.merge(lineage.descent_of(column));
    }
    return sources;
  }

  ColumnLineage as_tenant(const Node& value) const {
    const auto names_rows = [](const Node& node) { return node.is("ColumnRef") || node.is("RangeVar"); };
    const Node& bare = under_casts(value);
    const bool is_computed = bare.is("NullTest") || is_arithmetic(bare);
    return {.is_the_tenant = tenant_.names_tenant(value) && !has_node(value, names_rows) && !is_computed,
            .is_looked_up = tenant_.calls_a_lookup(value)};
  }

  ColumnLineage value_of(const Expr& expression) {
    ColumnLineage value = origins_of(expression);
    value.sources = sources_of(expression.under_casts());
    return value;
  }

  ColumnLineage origins_of(const Expr& expression) {
    const Expr& value = expression.under_casts();
    if (&expression.without_casts() != &value || (value.type == "text" && expression.type != value.type)) {
      ColumnLineage merged = origins_of(value);
      merged.forget_uniqueness();
      return merged;
    }
    if (value.is(Kind::choice) && value.node == nullptr)
      return origins_of(value.first()).add_arm(origins_of(value.second()));
    if (value.column == nullptr) return value.node != nullptr ? as_tenant(*value.node) : ColumnLineage();
    const Source& source = *value.column->source;
    if (first_scan_.contains(&source)) {
      const ColumnLineage* stored = listed_.lineage_at(*source.node)->column(value.column->facts->name);
      ColumnLineage column = stored != nullptr ? *stored : ColumnLineage();
      for (ScanColumn& origin : column.origins) origin.scan += first_scan_.at(&source);
      return column;
    }
    if (source.query == nullptr) return as_tenant(*source.node);
    ColumnLineage column = origins_of(*value.definition);
    // A condition on one mention of a CTE leaves the others as they are.
    const bool passes_conditions = mentions_.at(source.query) == 1 && !mixes_rows(*source.query->node) &&
                                   !(is_recursive_ && source.query->left != nullptr);
    const ScanSet& own = apply(*source.query);
    for (ScanColumn& origin : column.origins) origin.can_restrict &= passes_conditions && own.contains(origin.scan);
    return column;
  }

  std::vector<ColumnLineage> values_of(const std::vector<const Expr*>& expressions) {
    std::vector<ColumnLineage> values(expressions.size());
    std::ranges::transform(expressions, values.begin(), [this](const Expr* each) { return value_of(*each); });
    return values;
  }

  Operand operand(const Expr& expression) {
    Operand side{.value = value_of(expression),
                 .varies = expression.node == nullptr || has_node(*expression.node, depends_on_rows)};
    const Expr& bare = expression.under_casts();
    side.replaces_null = bare.is(Kind::call, "coalesce") && bare.first().under_casts().is(Kind::column);
    side.names_tenant = expression.node != nullptr && tenant_.names_tenant(*expression.node);
    const auto spans_rows = [](const Node& node) { return node.is("SubLink") || is_aggregate_call(node); };
    if (bare.is(Kind::column) || has_node(*expression.node, spans_rows)) return side;
    for_each_node(*expression.node, [&](const Node& node) {
      if (columns_.contains(&node)) base::append(side.inputs, value_of(*columns_.at(&node)).origins);
    });
    return side;
  }

  Ties ties_of(const Expr& condition) {
    if (condition.is(Kind::boolean) && condition.name != "NOT") {
      std::vector<Ties> each;
      Ties all;
      for (const Expr* part : condition.operands) all.add(each.emplace_back(ties_of(*part)));
      return condition.name == "OR" ? Ties::of_alternatives(each) : all;
    }
    const bool is_match = condition.name == "=" || is_containment(condition.name);
    if ((condition.is(Kind::comparison) || condition.is_operator) && condition.operands.size() == 2 && !is_match)
      return Ties::of_comparison(operand(condition.first()), operand(condition.second()));
    if (condition.is_negated) return {};
    if (condition.is(Kind::comparison, "IS TRUE")) return ties_of(condition.first());
    if (condition.is(Kind::comparison, "IS NULL")) return {.null_columns = value_of(condition.first()).origins};
    if (condition.is(Kind::comparison, "=")) return ties_of_equality(condition);
    if (condition.is(Kind::subquery) && (*condition.node)["subLinkType"].text() == "EXISTS_SUBLINK")
      return ties_of_lookup({}, *condition.query);
    if (condition.is_operator && is_containment(condition.name) && condition.operands.size() == 2) {
      // An empty array or object is contained in any.
      const Expr& inner = condition.name == "<@" ? condition.first() : condition.second();
      const bool may_be_empty = inner.under_casts().is(Kind::column) &&
                                (base::is_any_of(inner.type, {"jsonb", "array"}) || inner.type.ends_with("[]"));
      if (may_be_empty && base::is_any_of(condition.name, {"<@", "@>"})) return {};
      return Ties::of_match(operand(condition.first()), Match::containment, operand(condition.second()));
    }
    if (!condition.is(Kind::call) || !condition.node->is("FuncCall") || !tenant_.names_tenant(*condition.node))
      return {};
    return Ties::of_tenant_function(values_of(condition.operands));
  }

  Ties ties_of_equality(const Expr& equality) {
    const Expr& first = equality.first();
    if (equality.against == Against::subquery)
      return ties_of_lookup(first.node->is("RowExpr") ? first.operands : std::vector{&first}, *equality.second().query);
    if (equality.operands.size() > 2) {
      // The constants of IN (0, <the tenant>) are the tenants whose rows are everyone's.
      return Ties::of_match(operand(first), Match::element_of_second, {as_tenant((*equality.node)["rexpr"])});
    }
    const Match match = equality.against == Against::array ? Match::element_of_second
                        : equality.is_null_safe            ? Match::null_safe_equality
                                                           : Match::equality;
    Ties ties = Ties::of_match(operand(first), match, operand(equality.second()));
    for (std::size_t i = 0; i < 2; ++i) {
      const Expr& found = equality.operands[1 - i]->under_casts();
      const bool is_lookup =
          found.definition != nullptr ? match == Match::equality : match == Match::element_of_second && i == 0;
      if (found.is(Kind::subquery) && is_lookup) ties.add(ties_of_lookup({equality.operands[i]}, *found.query));
    }
    return ties;
  }

  Ties ties_of_lookup(const std::vector<const Expr*>& tested, const Query& query) {
    Lookup lookup{
        .tested = values_of(tested), .scans = apply(query), .is_deliberate = tenant_.names_tenant(*query.node)};
    for (std::size_t i = 0; i < tested.size(); ++i) {
      for (ScanColumn& origin : lookup.found.emplace_back(value_of(bound_.output(query, i))).origins)
        origin.can_restrict &= !mixes_rows(*query.node);
    }
    if (!may_give_a_row_for_none(*query.node)) lookup.links = links_of_where_[&query];
    return Ties::of_lookup(lookup, scans_);
  }

  const Listed& listed_;
  const BoundStatement& bound_;
  const TenantFilter tenant_;
  Scans scans_;
  std::map<const Source*, std::size_t> first_scan_;
  std::map<const Query*, int> mentions_;
  std::map<const Query*, ScanSet> scans_by_query_;
  std::map<const Query*, std::vector<Link>> links_of_where_;
  std::map<const Node*, const Expr*> columns_;
  std::map<const Expr*, Sources> sources_;
  bool is_recursive_ = false;
};

}  // namespace

const Given& Listed::given() const {
  if (known) return *known;
  if ((view.filters_rows() || !view.masks.empty()) && facts.governed && !facts.governed->refusal) {
    const Resolution resolution = resolved_rules();
    known = ScansOfRules(*this, BoundStatement(resolution)).take();
  } else {
    known = {facts.lineage ? facts.lineage->scans : Scans()};
  }
  if (!facts.lineage) return *known;
  known->columns = facts.lineage->columns;
  for (ColumnLineage& column : known->columns) column.sources.insert({view.id, column.name});
  return *known;
}

}  // namespace policy
