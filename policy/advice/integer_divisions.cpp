#include <fmt/core.h>

#include <unordered_set>

#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/advice/nouns.h"
#include "policy/advice/value_kinds.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

class DivisionCheck {
 public:
  DivisionCheck(const Outline& outline, Effort& effort, Warnings& warnings)
      : resolution_(outline.resolution), effort_(effort), kinds_(outline.resolution, effort), warnings_(warnings) {
    for (const Node* operation : outline.operations) {
      if (operator_of(*operation) == "%") moduli_.insert(resolution_.column_of((*operation)["rexpr"]));
    }
  }

  // `parent` is the nearest node above that is no mere list, and `name` that of the output which this is part of.
  void visit(const Node& node, const Node& parent, std::string_view name) {
    if (node.is("ResTarget")) name = node["name"].text();
    if (operator_of(node) == "/" && is_whole(kinds_.of(node["rexpr"])) && is_whole(kinds_.of(node["lexpr"])) &&
        !is_meant_to_be_whole(node, parent) && is_a_ratio(node, parent, name)) {
      warnings_.add("INTEGER_DIVISION",
                    fmt::format("{} divides whole numbers, so the fraction is cut off. Cast before dividing, as in "
                                "a::numeric / b, or write floor(a / b) if you mean that.",
                                sketch(node)));
    }
    for (const Node& child : node) {
      if (child.size() > 0) visit(child, node.kind().empty() ? parent : node, name);
    }
  }

 private:
  bool is_meant_to_be_whole(const Node& division, const Node& parent) {
    if (base::is_any_of(parent["funcname"].last_name(), {"floor", "trunc"}) && parent["args"].size() == 1) return true;
    if (parent.is("A_Indices") || (parent.is("TypeCast") && is_whole(kinds_.of(parent)))) return true;
    // As in (a + b - 1) / b, which rounds up, and (row_number - 1) / b, which makes batches.
    const Node& dividend = division["lexpr"];
    if (operator_of(dividend) == "-" && dividend["rexpr"]["ival"]["ival"].number() == 1) return true;

    // As in a / b * b, or beside a % b.
    const Column* divisor = resolution_.column_of(division["rexpr"]);
    const auto is_divisor = [&](std::string_view side) { return resolution_.column_of(parent[side]) == divisor; };
    return divisor != nullptr &&
           (moduli_.contains(divisor) || (operator_of(parent) == "*" && (is_divisor("lexpr") || is_divisor("rexpr"))));
  }

  // A constant divisor mostly makes minutes or decades, so there something else must show that a fraction was expected.
  bool is_a_ratio(const Node& division, const Node& parent, std::string_view name) {
    const auto varies = [](const Node& node) {
      return node.is("ColumnRef") || node.is("FuncCall") || node.is("SubLink");
    };
    if (holds(division["rexpr"], varies)) return true;
    const int dividend = division["lexpr"]["ival"]["ival"].number();
    const int divisor = division["rexpr"]["ival"]["ival"].number();
    if (divisor == 1) return false;
    if (dividend > 0 && dividend < divisor) return true;
    if (base::is_any_of(parent["funcname"].last_name(), {"round", "ceil", "ceiling", "trunc"}) ||
        base::is_any_of(parent["typeName"]["names"].last_name(), {"numeric", "float4", "float8"})) {
      return true;
    }
    return has_any_word(name, {"average", "avg", "mean", "pct", "percent", "percentage", "rate", "ratio", "share"}) &&
           holds(division["lexpr"], is_aggregate_call);
  }

  bool holds(const Node& expression, bool (*is_wanted)(const Node&)) {
    effort_.spend(Effort::steps_for_a_node);
    return is_wanted(expression) ||
           std::ranges::any_of(expression, [&](const Node& child) { return holds(child, is_wanted); });
  }

  const Resolution& resolution_;
  Effort& effort_;
  ValueKinds kinds_;
  Warnings& warnings_;
  std::unordered_set<const Column*> moduli_;
};

}  // namespace

void find_integer_divisions(const Outline& outline, Effort& effort, Warnings& warnings) {
  if (std::ranges::none_of(outline.operations, [](const Node* each) { return operator_of(*each) == "/"; })) return;
  const Node& root = *outline.resolution.root().node;
  DivisionCheck(outline, effort, warnings).visit(root, root, "");
}

}  // namespace policy
