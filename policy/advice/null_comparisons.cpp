#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/advice/null_flow.h"

namespace policy {
namespace {

enum class Nulls { none, unknown, possible };

// Whether a subquery's output can be NULL.
class Nullability {
 public:
  Nullability(const Resolution& resolution, Effort& effort) : resolution_(resolution), effort_(effort) {}

  Nulls of(const Query& query, std::size_t index) {
    const Effort::Descent descent(effort_);
    if (query.has_unknown_outputs || index >= query.outputs.size()) return Nulls::none;
    if (query.left != nullptr) {
      const Nulls left = of(*query.left, index);
      const std::string_view operation = (*query.node)["op"].text();
      if (operation == "SETOP_EXCEPT") return left;
      const Nulls right = of(*query.right, index);
      return operation == "SETOP_UNION" ? std::max(left, right) : std::min(left, right);
    }
    const Output& output = query.outputs[index];
    if (output.expression == nullptr) return output.column != nullptr ? in(query, *output.column) : Nulls::none;
    if (is_null_literal(*output.expression)) return Nulls::possible;
    Nulls most = Nulls::none;
    const auto note = [&](const Column& column) {
      most = std::max(most, in(query, column));
      return false;
    };
    NullFlow(resolution_, effort_, note).makes_null(*output.expression);
    return most;
  }

 private:
  // In the rows that pass the query's joins and conditions.
  Nulls in(const Query& query, const Column& column) {
    const NullFlow alone(resolution_, effort_, [&](const Column& other) { return &other == &column; });
    const NullFlow with_its_row(resolution_, effort_,
                                [&](const Column& other) { return other.source == column.source; });
    const Node& where = (*query.node)["whereClause"];
    if (alone.fails(where) != nullptr || alone.fails((*query.node)["havingClause"]) != nullptr) return Nulls::none;

    std::vector<const FromItem*> path;
    if (std::ranges::none_of(query.from, [&](const FromItem* item) { return find(*item, column.source, path); }))
      return Nulls::none;
    bool may_be_unmatched = false;
    for (std::size_t i = 1; i < path.size(); ++i) {
      const FromItem& join = *path[i];
      if (is_inner(join) && alone.fails(join) != nullptr) return Nulls::none;
      if (is_inner(join) && with_its_row.fails(join) != nullptr) may_be_unmatched = false;
      may_be_unmatched |= is_optional(join, *path[i - 1]);
    }
    return may_be_unmatched && with_its_row.fails(where) == nullptr ? Nulls::possible : in_its_source(column);
  }

  Nulls in_its_source(const Column& column) {
    const Source& source = *column.source;
    if (column.facts == nullptr) return source.query != nullptr ? of(*source.query, column.position) : Nulls::none;
    if (column.facts->is_not_null || base::contains(source.view->key, column.facts->name)) return Nulls::none;
    // Neither a mask nor a view has constraints, so there the lack of one says nothing.
    if (source.view->mask_on(column.facts->name) != nullptr) return Nulls::unknown;
    effort_.spend(source.columns.size());
    const bool has_constraints =
        std::ranges::any_of(source.columns, [](const Column& other) { return other.facts->is_not_null; });
    return has_constraints ? Nulls::possible : Nulls::unknown;
  }

  // Gives the items from the source up to `item`.
  bool find(const FromItem& item, const Source* source, std::vector<const FromItem*>& path) {
    effort_.spend(1);
    const bool is_here = item.join == nullptr ? item.source == source
                                              : find(*item.left, source, path) || find(*item.right, source, path);
    if (is_here) path.push_back(&item);
    return is_here;
  }

  const Resolution& resolution_;
  Effort& effort_;
};

// The subqueries of NOT IN and <> ALL.
std::vector<const Node*> exclusions_in(const Outline& outline) {
  std::vector<const Node*> links;
  for (const Node* negation : outline.negations) {
    const Node& link = (*negation)["args"].at(0);
    if (link["subLinkType"].text() == "ANY_SUBLINK" && base::is_any_of(link["operName"].last_name(), {"", "="}))
      links.push_back(&link);
  }
  for (const Node* link : outline.subqueries) {
    if ((*link)["subLinkType"].text() == "ALL_SUBLINK" && (*link)["operName"].last_name() == "<>")
      links.push_back(link);
  }
  return links;
}

void warn_of_exclusions(const Outline& outline, Nulls wanted, Effort& effort, Warnings& warnings) {
  Nullability nullability(outline.resolution, effort);
  for (const Node* link : exclusions_in(outline)) {
    const Query& list = outline.resolution.query_of((*link)["subselect"]);
    for (std::size_t i = 0; i < list.outputs.size(); ++i) {
      if (nullability.of(list, i) != wanted) continue;
      const Output& output = list.outputs[i];
      const std::string listed =
          output.expression != nullptr ? sketch(*output.expression) : quote_identifier(output.name);
      warnings.add(
          "NULL_COMPARISON",
          fmt::format("NOT IN is never true once its subquery gives a NULL, and {} {} be NULL. Use NOT EXISTS, "
                      "or leave out the NULLs with IS NOT NULL.",
                      listed, wanted == Nulls::possible ? "can" : "may"));
    }
  }
}

void warn_of_null_literal(const Node& operation, Warnings& warnings) {
  const Node& left = operation["lexpr"];
  const Node& right = operation["rexpr"];
  const std::string_view name = operation["name"].last_name();
  if (base::is_any_of(operator_of(operation), {"=", "<>"}) && (is_null_literal(left) || is_null_literal(right))) {
    warnings.add("NULL_COMPARISON",
                 fmt::format("{0} {1} NULL is never true, whatever the value. Write {0} IS {2}NULL.",
                             sketch(is_null_literal(left) ? right : left), name, name == "=" ? "" : "NOT "));
  }
  const std::string_view kind = operation["kind"].text();
  if (!base::is_any_of(kind, {"AEXPR_IN", name == "=" ? "AEXPR_OP_ANY" : "AEXPR_OP_ALL"})) return;
  const Node& items = kind == "AEXPR_IN" ? right["items"] : under_casts(right)["elements"];
  if (!base::is_any_of(name, {"=", "<>"}) || std::ranges::none_of(items, is_null_literal)) return;
  warnings.add("NULL_COMPARISON",
               name == "=" ? fmt::format("The NULL in a list matches nothing. Add OR {} IS NULL.", sketch(left))
                           : "NOT IN is never true when its list holds a NULL. Take the NULL out of the list.");
}

}  // namespace

void find_null_comparisons(const Outline& outline, Effort& effort, Warnings& warnings) {
  for (const Node* operation : outline.operations) warn_of_null_literal(*operation, warnings);
  for (const Node* choice : outline.switches) {
    if (std::ranges::none_of((*choice)["args"], [](const Node& when) { return is_null_literal(when["expr"]); }))
      continue;
    warnings.add("NULL_COMPARISON", fmt::format("CASE {0} WHEN NULL never matches. Write CASE WHEN {0} IS NULL.",
                                                sketch((*choice)["arg"])));
  }
  warn_of_exclusions(outline, Nulls::possible, effort, warnings);
}

void find_possible_null_lists(const Outline& outline, Effort& effort, Warnings& warnings) {
  warn_of_exclusions(outline, Nulls::unknown, effort, warnings);
}

}  // namespace policy
