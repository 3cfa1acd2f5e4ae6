#include "policy/bind/bound_statement.h"

#include <unordered_set>

#include "base/text.h"
#include "policy/bind/types.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Kind = Expr::Kind;
using Against = Expr::Against;
using Operands = std::vector<const Expr*>;

const Expr unknown_expression;

Origin origin_of(const Expr& expression) {
  if (expression.is(Kind::cast))
    return &expression.without_casts() != &expression ? expression.first().origin : Origin();
  if (expression.is(Kind::choice) && expression.node == nullptr)
    return expression.first().origin == expression.second().origin ? expression.first().origin : Origin();
  if (const Column* column = expression.column; column != nullptr && column->facts != nullptr)
    return {column->source->view, column->facts, column->source};
  // A subquery that gives one value makes up a NULL for no row.
  const bool is_one_value = expression.is(Kind::subquery) && (*expression.node)["subLinkType"].text() == "EXPR_SUBLINK";
  return expression.definition != nullptr && !is_one_value ? expression.definition->origin : Origin();
}

bool is_expression(const Node& node) {
  return base::is_any_of(node.kind(), {"ColumnRef", "A_Const", "ParamRef", "TypeCast", "FuncCall", "A_Expr", "BoolExpr",
                                       "NullTest", "BooleanTest", "SubLink", "CaseExpr", "CoalesceExpr", "MinMaxExpr"});
}

bool is_comparing(std::string_view symbol) {
  return base::is_any_of(symbol, {"=", "<>", "<", ">", "<=", ">=", "~~", "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*"});
}

}  // namespace

class Binder {
 public:
  explicit Binder(BoundStatement& bound) : bound_(bound), resolution_(bound.resolution_) {}

  void bind_clause(const Node& clause) {
    if (clause) bound_.clauses_[&clause] = &bind(clause);
  }

  // What a name stands for is bound before the name is, so a chain of CTEs takes no recursion.
  void bind_query(const Node& select) {
    const Query& query = resolution_->query_of(select);
    bound_.queries_.push_back(&query);
    Operands unused;
    for (const char* first : {"withClause", "larg", "rarg", "fromClause"}) collect(select[first], unused);
    for (const FromItem* item : query.from) bind_item(*item);
    Operands outputs;
    for (std::size_t i = 0; i < query.outputs.size(); ++i) outputs.push_back(&bind_output(query, i));
    bound_.outputs_[&query] = std::move(outputs);
    // A row whose fields are not known gives no output.
    for (const Node& target : select["targetList"]) {
      if (query.has_unknown_outputs && std::ranges::count(query.outputs, &target["val"], &Output::expression) == 0)
        collect(target, unused);
    }
    for (const Node& clause : select) {
      if (base::is_any_of(clause.key(), {"whereClause", "havingClause"})) bind_clause(clause);
      if (!base::is_any_of(clause.key(),
                           {"withClause", "larg", "rarg", "fromClause", "targetList", "whereClause", "havingClause"}))
        collect(clause, unused);
    }
  }

 private:
  const Expr& bind_output(const Query& query, std::size_t position) {
    if (query.left != nullptr)
      return add({.kind = Kind::choice,
                  .operands = {&bound_.output(*query.left, position), &bound_.output(*query.right, position)}});
    const Output& output = query.outputs[position];
    if (output.expression == nullptr)
      return output.column != nullptr ? bind_column(nullptr, output.column) : unknown_expression;
    // One (row).* stands for several outputs.
    const bool is_again = position > 0 && query.outputs[position - 1].expression == output.expression;
    return is_again ? add({.node = output.expression}) : bind(*output.expression);
  }

  // USING gives its column a type that suits both sides.
  void bind_item(const FromItem& item) {
    if (item.join == nullptr) return bound_.sources_.push_back(item.source);
    bound_.joins_.push_back(&item);
    bind_item(*item.left);
    bind_item(*item.right);
    for (const auto& [left, right] : item.merged) {
      const Expr* one = bound_.columns_[left] = &bind_column(nullptr, left);
      const Expr* other = bound_.columns_[right] = &bind_column(nullptr, right);
      if (one->type != other->type) retyped_.insert({left, right});
    }
    bind_clause((*item.join)["quals"]);
  }

  // The outermost expressions at or within a node.
  void collect(const Node& node, Operands& found) {
    if (is_expression(node)) return found.push_back(&bind(node));
    if (node.is("SelectStmt")) return resolution_ != nullptr ? bind_query(node) : void();
    for (const Node& child : node) {
      if (child.size() > 0 && child.key() != "quals") collect(child, found);
    }
  }

  Operands bind_each(const Node& list) {
    Operands operands;
    for (const Node& item : list) operands.push_back(&bind(item));
    return operands;
  }

  const Expr& add(Expr made) {
    Expr& expression = bound_.expressions_.emplace_back(std::move(made));
    expression.origin = origin_of(expression);
    const bool is_retyped =
        retyped_.contains(expression.column) &&
        (expression.node == nullptr || resolution_->owner_of(*expression.node) != expression.column->source);
    if (!is_retyped) expression.type = type_of(expression);
    if (expression.is(Kind::comparison)) bound_.comparisons_.push_back(&expression);
    if (expression.is(Kind::call)) bound_.calls_.push_back(&expression);
    return expression;
  }

  const Expr& bind(const Node& node, bool is_negated = false) {
    if (node.is("BoolExpr")) return bind_connective(node, is_negated);
    if (const Expr* condition = bind_condition(node, is_negated)) return *condition;
    const Expr& value = bind_value(node);
    return is_negated ? add({Kind::boolean, &node, "NOT", {&value}}) : value;
  }

  const Expr& bind_value(const Node& node) {
    if (node.is("ColumnRef"))
      return bind_column(&node, resolution_ != nullptr ? resolution_->column_of(node) : nullptr);
    if (node.is("A_Const")) return add({Kind::constant, &node});
    if (node.is("ParamRef")) return add({Kind::parameter, &node});
    if (node.is("TypeCast")) return add({Kind::cast, &node, "", {&bind(node["arg"])}});
    if (node.is("CaseExpr")) return bind_case(node);
    if (node.is("SubLink") && !node["testexpr"]) return bind_subquery(node);
    if (node.is("CoalesceExpr")) return add({Kind::call, &node, "coalesce", bind_each(node["args"])});
    if (node.is("MinMaxExpr"))
      return add({Kind::call, &node, node["op"].text() == "IS_LEAST" ? "least" : "greatest", bind_each(node["args"])});
    Expr made{.node = &node};
    const std::string_view kind = node["kind"].text();
    if (node.is("FuncCall")) {
      for (const char* part : {"agg_order", "over"}) collect(node[part], made.operands);
      bind_clause(node["agg_filter"]);
      made = {Kind::call, &node, node["funcname"].last_name(), bind_each(node["args"])};
    } else if (node.is("A_Expr") && base::is_any_of(kind, {"AEXPR_OP", "AEXPR_NULLIF"})) {
      made = {.kind = Kind::call,
              .node = &node,
              .name = kind == "AEXPR_OP" ? node["name"].last_name() : "nullif",
              .is_operator = kind == "AEXPR_OP"};
      if (node["lexpr"]) made.operands.push_back(&bind(node["lexpr"]));
      made.operands.push_back(&bind(node["rexpr"]));
    } else if (node.is("RowExpr")) {
      made.operands = bind_each(node["args"]);
    } else {
      for (const Node& child : node) collect(child, made.operands);
    }
    return add(std::move(made));
  }

  const Expr& bind_column(const Node* node, const Column* column) {
    const Query* query = column != nullptr ? column->source->query : nullptr;
    return add({.kind = Kind::column,
                .node = node,
                .column = column,
                .definition = query != nullptr ? &bound_.output(*query, column->position) : nullptr});
  }

  const Expr& bind_subquery(const Node& link) {
    if (resolution_ == nullptr) return add({.node = &link});
    bind_query(link["subselect"]);
    const Query& query = resolution_->query_of(link["subselect"]);
    const bool gives_values = !base::is_any_of(link["subLinkType"].text(), {"EXISTS_SUBLINK", "ARRAY_SUBLINK"});
    return add({.kind = Kind::subquery,
                .node = &link,
                .query = &query,
                .definition = gives_values ? &bound_.output(query, 0) : nullptr});
  }

  const Expr& bind_case(const Node& node) {
    const Expr* tested = node["arg"] ? &bind(node["arg"]) : nullptr;
    Operands operands;
    for (const Node& when : node["args"]) {
      const Expr& condition = *(bound_.clauses_[&when["expr"]] = &bind(when["expr"]));
      operands.push_back(tested != nullptr
                             ? &compare({Kind::comparison, &when, "=", {tested, &condition}, Against::value})
                             : &condition);
      operands.push_back(&bind(when["result"]));
    }
    if (node["defresult"]) operands.push_back(&bind(node["defresult"]));
    return add({Kind::choice, &node, "", std::move(operands)});
  }

  const Expr& bind_connective(const Node& node, bool is_negated) {
    const std::string_view connective = node["boolop"].text();
    if (connective == "NOT_EXPR") return bind(node["args"].at(0), !is_negated);
    Operands parts;
    for (const Node& part : node["args"]) parts.push_back(&bind(part, is_negated));
    return add({Kind::boolean, &node, (connective == "AND_EXPR") != is_negated ? "AND" : "OR", std::move(parts)});
  }

  // Null if it is no comparison.
  const Expr* bind_condition(const Node& node, bool is_negated) {
    if (node.is("NullTest") || node.is("BooleanTest")) {
      const std::string_view test = node[node.is("NullTest") ? "nulltesttype" : "booltesttype"].text();
      const char* name = test.ends_with("TRUE") ? "IS TRUE" : test.ends_with("FALSE") ? "IS FALSE" : "IS NULL";
      return &add({Kind::comparison,
                   &node,
                   name,
                   {&bind(node["arg"])},
                   Against::nothing,
                   is_negated != test.starts_with("IS_NOT")});
    }
    const std::string_view kind = node[node.is("SubLink") ? "subLinkType" : "kind"].text();
    if (node.is("A_Expr") && kind.ends_with("BETWEEN"))
      return &bind_between(node, is_negated != (kind != "AEXPR_BETWEEN"));
    const std::string_view symbol =
        node["testexpr"] && !node["operName"] ? "=" : node[node.is("SubLink") ? "operName" : "name"].last_name();
    const bool is_for_all =
        base::is_any_of(kind, {"AEXPR_OP_ALL", "ALL_SUBLINK"}) || (kind == "AEXPR_IN" && symbol == "<>");
    const bool is_for_any = base::is_any_of(kind, {"AEXPR_OP_ANY", "ANY_SUBLINK", "AEXPR_IN"}) && !is_for_all;
    const bool is_opposite = symbol == "<>" || symbol.starts_with('!');
    if (!(node["lexpr"] || node["testexpr"]) || !is_comparing(symbol) || kind == "AEXPR_NULLIF" ||
        (is_opposite ? is_for_any : is_for_all))
      return nullptr;

    Expr made{Kind::comparison, &node, symbol == "<>" ? "=" : symbol.substr(is_opposite ? 1 : 0)};
    made.is_negated = is_negated != (is_opposite || kind == "AEXPR_DISTINCT");
    made.is_null_safe = kind.ends_with("DISTINCT");
    made.operands = {&bind(node[node.is("SubLink") ? "testexpr" : "lexpr"])};
    const Node& right = node["rexpr"];
    const Node& items = kind == "AEXPR_IN" ? right["items"] : under_casts(right)["elements"];
    const bool is_quantified = is_for_any || is_for_all;
    made.against = node.is("SubLink") ? Against::subquery
                   : !is_quantified   ? Against::value
                   : items            ? Against::list
                                      : Against::array;
    if (made.against == Against::list) {
      std::ranges::copy(bind_each(items), std::back_inserter(made.operands));
    } else {
      made.operands.push_back(node.is("SubLink") ? &bind_subquery(node) : &bind(right));
    }
    return &compare(std::move(made));
  }

  const Expr& bind_between(const Node& node, bool is_negated) {
    const Expr& tested = bind(node["lexpr"]);
    const auto bound = [&](const char* symbol, std::size_t index) {
      return &compare({Kind::comparison,
                       &node,
                       symbol,
                       {&tested, &bind(node["rexpr"]["items"].at(index))},
                       Against::value,
                       is_negated});
    };
    return add({Kind::boolean, &node, is_negated ? "OR" : "AND", {bound(">=", 0), bound("<=", 1)}});
  }

  const Expr& compare(Expr made) {
    const auto is_row = [](const Expr* operand) { return operand->is(Kind::opaque) && operand->node->is("RowExpr"); };
    if (std::ranges::all_of(made.operands, is_row)) return compare_rows(made);
    const auto is_given = [](const Expr& operand) {
      return operand.under_casts().is(Kind::constant) || operand.is(Kind::parameter);
    };
    if (made.against == Against::value && !made.name.starts_with('~') && is_given(made.first()) &&
        !is_given(made.second())) {
      std::swap(made.operands[0], made.operands[1]);
      made.name = mirrored(made.name);
    }
    return add(std::move(made));
  }

  // Only an equality of rows is the same as those of their fields. The fields of any other are compared all the same.
  const Expr& compare_rows(const Expr& rows) {
    Operands alternatives;
    for (const Expr* other : rows.after_first()) {
      Operands pairs;
      for (std::size_t i = 0; i < std::min(rows.first().operands.size(), other->operands.size()); ++i)
        pairs.push_back(&compare({Kind::comparison,
                                  rows.node,
                                  rows.name,
                                  {rows.first().operands[i], other->operands[i]},
                                  Against::value,
                                  rows.is_negated,
                                  rows.is_null_safe}));
      alternatives.push_back(&add({rows.name == "=" ? Kind::boolean : Kind::opaque, rows.node,
                                   rows.is_negated ? "OR" : "AND", std::move(pairs)}));
    }
    return alternatives.size() == 1
               ? *alternatives[0]
               : add({Kind::boolean, rows.node, rows.is_negated ? "AND" : "OR", std::move(alternatives)});
  }

  BoundStatement& bound_;
  const Resolution* const resolution_;
  std::unordered_set<const Column*> retyped_;
};

BoundStatement::BoundStatement(const Resolution& resolution) : resolution_(&resolution) {
  Binder(*this).bind_query(*resolution.root().node);
  const auto place = [](const auto* each) { return each->node->id(); };
  std::ranges::sort(queries_, {}, place);
  std::ranges::stable_sort(comparisons_, {}, place);
  std::ranges::sort(calls_, {}, place);
}

BoundStatement::BoundStatement(const Node& expression) { Binder(*this).bind_clause(expression); }

const Expr& BoundStatement::of(const Node& clause) const { return clause ? *clauses_.at(&clause) : unknown_expression; }

// A recursive CTE may name one that comes later.
const Expr& BoundStatement::output(const Query& query, std::size_t position) const {
  const auto found = outputs_.find(&query);
  const bool is_known = found != outputs_.end() && !query.has_unknown_outputs && position < found->second.size();
  return is_known ? *found->second[position] : unknown_expression;
}

}  // namespace policy
