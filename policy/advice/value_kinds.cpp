#include "policy/advice/value_kinds.h"

#include "base/text.h"
#include "base/word_list.h"
#include "policy/advice/nouns.h"
#include "policy/advice/outline.h"

namespace policy {
namespace {

// By the name that the parser or the database gives it.
ValueKind kind_of_type(std::string_view type) {
  if (base::is_any_of(type, {"int2", "int4", "smallint", "integer"})) return ValueKind::integer;
  if (base::is_any_of(type, {"int8", "bigint"})) return ValueKind::bigint;
  if (type == "date") return ValueKind::date;
  return base::is_any_of(type, {"timestamp", "timestamptz", "timestamp with time zone", "timestamp without time zone"})
             ? ValueKind::timestamp
             : ValueKind::other;
}

// date_trunc gives a timestamp, and is how a view makes its periods and how a mask blurs a time.
bool may_be_truncated(const View& view, const std::string& column) {
  const std::vector<std::string> words = words_of(column);
  return view.mask_on(column) != nullptr ||
         (!words.empty() && base::is_any_of(words.back(), {"day", "week", "month", "quarter", "year"}));
}

ValueKind common_kind(ValueKind a, ValueKind b) {
  return a == b || (is_whole(a) && is_whole(b)) ? std::max(a, b) : ValueKind::other;
}

}  // namespace

ValueKind ValueKinds::of(const Node& expression) {
  effort_.spend(Effort::steps_for_a_node);
  if (expression.is("ColumnRef")) return of(resolution_.column_of(expression));
  if (expression.is("A_Const")) return expression["ival"] ? ValueKind::integer : ValueKind::other;
  const Effort::Descent descent(effort_);
  if (expression.is("TypeCast")) return of_cast(expression);
  if (expression.is("FuncCall")) return of_call(expression);
  if (expression.is("A_Expr")) return of_operation(expression);
  if (expression["subLinkType"].text() == "EXPR_SUBLINK") return of(resolution_.query_of(expression["subselect"]), 0);
  if (expression.is("SQLValueFunction")) {
    const std::string_view name = expression["op"].text();
    if (name == "SVFOP_CURRENT_DATE") return ValueKind::date;
    return name.find("TIMESTAMP") != std::string_view::npos ? ValueKind::timestamp : ValueKind::other;
  }
  if (!base::is_any_of(expression.kind(), {"CaseExpr", "CoalesceExpr", "MinMaxExpr"})) return ValueKind::other;
  std::vector<const Node*> choices;
  for (const Node& choice : expression["args"]) choices.push_back(choice.is("CaseWhen") ? &choice["result"] : &choice);
  if (expression["defresult"]) choices.push_back(&expression["defresult"]);
  return common_to(choices);
}

ValueKind ValueKinds::of(const Column* column) {
  if (column == nullptr) return ValueKind::other;
  const Source& source = *column->source;
  if (column->facts == nullptr) return source.query != nullptr ? of(*source.query, column->position) : ValueKind::other;
  const ValueKind kind = kind_of_type(column->facts->type->base_name);
  return kind == ValueKind::timestamp && may_be_truncated(*source.view, column->facts->name) ? ValueKind::other : kind;
}

ValueKind ValueKinds::of(const Query& query, std::size_t index) {
  if (query.has_unknown_outputs || index >= query.outputs.size()) return ValueKind::other;
  const Output& output = query.outputs[index];
  if (const auto found = known_.find(&output); found != known_.end()) return found->second;
  const Effort::Descent descent(effort_);
  const ValueKind kind = query.left != nullptr          ? common_kind(of(*query.left, index), of(*query.right, index))
                         : output.expression != nullptr ? of(*output.expression)
                                                        : of(output.column);
  return known_[&output] = kind;
}

ValueKind ValueKinds::of_cast(const Node& cast) {
  if (cast["typeName"]["arrayBounds"]) return ValueKind::other;
  const ValueKind kind = kind_of_type(cast["typeName"]["names"].last_name());
  // A date that is made a timestamp is still at midnight.
  return kind == ValueKind::timestamp && of(cast["arg"]) == ValueKind::date ? ValueKind::other : kind;
}

ValueKind ValueKinds::of_call(const Node& call) {
  static const base::WordList bigints("count dense_rank rank row_number");
  static const base::WordList integers(
      "array_length cardinality char_length json_array_length jsonb_array_length length ntile octet_length");
  static const base::WordList like_their_first("abs any_value first_value lag last_value lead max min");
  const std::string_view name = call["funcname"].last_name();
  const Node& arguments = call["args"];
  if (bigints.contains(name)) return ValueKind::bigint;
  if (integers.contains(name)) return ValueKind::integer;
  // The default of lag(x, 1, 0.5) has a say in the type.
  if (like_their_first.contains(name)) return arguments.size() < 3 ? of(arguments.at(0)) : ValueKind::other;
  // The sum of bigints is numeric.
  if (name == "sum") return of(arguments.at(0)) == ValueKind::integer ? ValueKind::bigint : ValueKind::other;
  if (base::is_any_of(name, {"date", "make_date", "to_date"})) return ValueKind::date;
  if (name == "now") return ValueKind::timestamp;
  const bool keeps_time_of_day =
      name == "timezone" ||
      (name == "date_trunc" &&
       base::is_any_of(base::ascii_lower(arguments.at(0)["sval"].string()), {"hour", "minute", "second"}));
  return keeps_time_of_day && of(arguments.at(1)) == ValueKind::timestamp ? ValueKind::timestamp : ValueKind::other;
}

ValueKind ValueKinds::of_operation(const Node& operation) {
  if (operation["kind"].text() == "AEXPR_NULLIF") return common_to({&operation["lexpr"], &operation["rexpr"]});
  const std::string_view name = operator_of(operation);
  if (!base::is_any_of(name, {"+", "-", "*", "/", "%"})) return ValueKind::other;
  const ValueKind right = of(operation["rexpr"]);
  const ValueKind left = operation["lexpr"] ? of(operation["lexpr"]) : ValueKind::integer;
  if (left == ValueKind::date && right == ValueKind::date) return ValueKind::integer;
  if (left == ValueKind::date && is_whole(right)) return ValueKind::date;
  if (left == ValueKind::timestamp && operation["rexpr"]["typeName"]["names"].last_name() == "interval") return left;
  return is_whole(left) ? common_kind(left, right) : ValueKind::other;
}

ValueKind ValueKinds::common_to(const std::vector<const Node*>& expressions) {
  std::optional<ValueKind> common;
  for (const Node* expression : expressions) {
    if (expression->is("A_Const") && is_null_literal(*expression)) continue;
    const ValueKind kind = of(*expression);
    common = common_kind(common.value_or(kind), kind);
  }
  return common.value_or(ValueKind::other);
}

}  // namespace policy
