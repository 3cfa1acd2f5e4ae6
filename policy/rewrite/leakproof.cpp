#include "policy/rewrite/leakproof.h"

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

class FlatStatement {
 public:
  explicit FlatStatement(const Original& original) : original_(original), comparisons_(original) {}

  std::optional<std::vector<Replacement>> replacements() {
    const Node& select = *original_.statement.select;
    if (!is_flat(select) || may_rank_a_failure(select) || computes_with_an_array(select) ||
        !std::ranges::all_of(select["fromClause"], [&](const Node& item) { return take_item(item); }) ||
        !take_condition(select["whereClause"]) ||
        !std::ranges::all_of(conjuncts(select["havingClause"]),
                             [&](const Node* part) { return tests_an_aggregate(part); })) {
      return std::nullopt;
    }
    std::vector<Replacement> needed;
    for (Replacement& each : found_) {
      const bool stays =
          each.comparison.constants.empty() ||
          (each.constants == Constants::shown && comparisons_.is_safe_as_written(each.comparison, *each.column));
      if (!stays) needed.push_back(std::move(each));
    }
    return needed;
  }

 private:
  struct Named {
    const View* view = nullptr;
    const ColumnFacts* column = nullptr;
    Constants constants = Constants::shown;
  };

  // An index can evaluate an ordering operator on any of its entries: <->, or an extension's.
  bool is_flat(const Node& select) const {
    const bool has_subquery =
        has_node(select, [&](const Node& node) { return &node != &select && node.is("SelectStmt"); });
    return !has_subquery && std::ranges::all_of(original_.statement.operators, [](const Use& op) {
      return is_builtin(op.name, builtin_operators()) && op.name.name != "<->";
    });
  }

  // A scan in the order of an index stops short of the hidden row on which a rule fails, or does not.
  bool may_rank_a_failure(const Node& select) const {
    const auto can_fail = [](const auto& each) { return each.second.can_fail_on_hidden_row; };
    const auto may_want_an_order = [](const Node& node) {
      return node["sortClause"] || node["groupClause"] || node["distinctClause"] || node["over"] ||
             (is_aggregate_call(node) && !node["agg_star"]);
    };
    return std::ranges::any_of(original_.database.protections, can_fail) && has_node(select, may_want_an_order);
  }

  // The planner would estimate unnest or ANY by the elements of all rows.
  bool computes_with_an_array(const Node& select) const {
    const auto names_an_array = [&](const Node& node) {
      return node.is("String") && std::ranges::any_of(original_.database.views, [&](const auto& each) {
               const auto column = std::ranges::find(each.second->columns, node.string(), &ColumnFacts::name);
               return column != each.second->columns.end() && column->type->base_name.ends_with("[]");
             });
    };
    const auto computes = [&](const Node& target) {
      return !target["val"].is("ColumnRef") && has_node(target, names_an_array);
    };
    return std::ranges::any_of(select["targetList"], computes) ||
           std::ranges::any_of(
               std::array{"sortClause", "groupClause", "distinctClause", "havingClause", "windowClause"},
               [&](const char* clause) { return has_node(select[clause], names_an_array); });
  }

  // PostgreSQL moves any other condition of HAVING to WHERE.
  bool tests_an_aggregate(const Node* condition) const {
    const Node& tested = (*condition)["lexpr"];
    return base::is_any_of((*condition)["kind"].text(), {"AEXPR_OP", "AEXPR_BETWEEN"}) &&
           base::is_any_of((*condition)["name"].last_name(), {"=", "<>", "<", ">", "<=", ">=", "BETWEEN"}) &&
           is_aggregate_call(tested) && is_builtin(name_in(tested["funcname"]), builtin_aggregates()) &&
           !may_stay_bare(tested);
  }

  // One that an extension overloads gets no schema, and then max(r) can mean the column r.max.
  bool may_stay_bare(const Node& call) const {
    const std::shared_ptr<const OutsideFacts>& outside = original_.database.outside;
    return outside && any_overload(outside->functions, name_in(call["funcname"]).name,
                                   [](const Overload& overload) { return !overload.extension.empty(); });
  }

  bool take_item(const Node& item) {
    if (item.is("RangeVar")) return !item["alias"]["colnames"];
    if (!item.is("JoinExpr") || item["isNatural"] || item["alias"] || item["join_using_alias"]) return false;
    const auto take_using = [&](const Node& name) {
      const Named named = find("", name.string());
      return take_pair(named, named);
    };
    return take_item(item["larg"]) && take_item(item["rarg"]) && std::ranges::all_of(item["usingClause"], take_using) &&
           take_condition(item["quals"]);
  }

  bool take_condition(const Node& condition) {
    if (!condition || condition.is("A_Const")) return true;
    if (condition.is("BoolExpr")) {
      return std::ranges::all_of(condition["args"], [&](const Node& part) { return take_condition(part); });
    }
    if (const auto pair = comparisons_.read_pair(condition, true))
      return take_pair(find(*pair->first), find(*pair->second));
    std::optional<Comparison> comparison =
        comparisons_.read(condition.is("BooleanTest") ? condition["arg"] : condition);
    if (!comparison || !comparison->is_exact || (condition.is("BooleanTest") && !comparison->constants.empty()))
      return false;
    const Named named = find(*comparison->column);
    if (named.column == nullptr || !comparisons_.suits(*comparison, *named.column)) return false;
    if (comparison->form == Comparison::Form::is_true && named.constants == Constants::hidden) return false;
    const auto& protections = original_.database.protections;
    const auto equates = [](const auto& each) { return each.second.may_equate_columns; };
    const Constants constants = named.constants == Constants::hidden
                                    ? Constants::hidden
                                    : constants_in(*comparison, *named.view, *named.column, protections.at(named.view),
                                                   std::ranges::any_of(protections, equates));
    found_.push_back({std::move(*comparison), named.column, constants});
    return true;
  }

  bool take_pair(const Named& a, const Named& b) {
    // The planner matches the statistics of the two, and from a = b and b = 7 it derives a = 7.
    if (a.constants == Constants::hidden || b.constants == Constants::hidden) return false;
    return a.column != nullptr && b.column != nullptr && are_of_one_type(*a.column, *b.column);
  }

  Named find(const Node& reference) const {
    const Node& fields = reference["fields"];
    return find(fields.size() > 1 ? fields.at(fields.size() - 2).string() : "", fields.last_name());
  }

  // It does not choose: what it says holds for every column that the name could mean.
  Named find(std::string_view owner, std::string_view name) const {
    Named named;
    for (const auto& [view, node] : original_.statement.relations) {
      const Node& alias = (*node)["alias"]["aliasname"];
      if (!owner.empty() && owner != (alias ? alias.text() : view->id.name)) continue;
      const std::vector<ColumnFacts>& columns = original_.database.views.at(view)->columns;
      const auto column = std::ranges::find(columns, name, &ColumnFacts::name);
      if (column == columns.end()) continue;
      if (named.column != nullptr && !are_of_one_type(*named.column, *column)) return {};
      const Protection& protection = original_.database.protections.at(view);
      if (protection.can_fail_on_hidden_row && !is_id(*view, *column)) return {};
      // PostgreSQL may take a view's CASE for leakproof, though a part of it fails.
      if (!column->storage.is_stored) return {};
      // A literal must be given the widest of the types that USING merges.
      if (named.column == nullptr || column->type->base_name == widest_type_of(*column))
        std::tie(named.view, named.column) = std::pair(view, &*column);
      if (constants_for(*view, *column, protection) == Constants::hidden) named.constants = Constants::hidden;
    }
    return named;
  }

  const Original& original_;
  const Comparisons comparisons_;
  std::vector<Replacement> found_;
};

}  // namespace

std::optional<std::vector<Replacement>> replacements_that_make_leakproof(const Original& original) {
  return FlatStatement(original).replacements();
}

}  // namespace policy
