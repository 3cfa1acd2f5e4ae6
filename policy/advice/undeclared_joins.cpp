#include <fmt/core.h>

#include <deque>
#include <set>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/advice/finders.h"
#include "policy/advice/nouns.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using ViewColumn = std::pair<const View*, std::string_view>;

bool is_word_for_an_id(std::string_view word) {
  static const base::WordList words("guid id identifier key no nr num number pk sk uid uuid");
  return words.contains(word);
}

// As "policy_identifier" and "aid" are, and "day" and "code" are not: those mean the same in any view.
bool is_named_as_an_id(std::string_view name) {
  const std::vector<std::string> words = base::words_in(name);
  return !words.empty() && (is_word_for_an_id(words.back()) || words.back().ends_with("id") || words.front() == "id");
}

// The stem of "user" for user_id; empty for a mere id.
std::string noun_in_id(std::string_view name) {
  std::vector<std::string> words = base::words_in(name);
  std::erase_if(words, is_word_for_an_id);
  return words.empty() ? "" : base::stem_of(words.back());
}

// One side of an equality.
struct Side {
  Origin origin;
  std::vector<ViewColumn> reached;   // The column itself, and each that it leads to by declared joins.
  const View* identified = nullptr;  // The first of their views whose rows that column tells apart.

  bool is_only_a_key() const { return reached.size() == 1; }
};

// With a tenant's column before it, `id` is still what tells rows apart.
bool is_id_of_rows(const View& view, std::string_view column, bool is_referenced) {
  if (!is_named_as_an_id(column)) return false;
  if (base::contains(view.key, column)) return view.key.size() == 1 || noun_in_id(column).empty();
  return is_referenced && base::contains(view.unique, std::vector{std::string(column)});
}

// As commentable_id is, beside commentable_type.
bool is_polymorphic(const Origin& origin) {
  const std::string& name = origin.column->name;
  if (!name.ends_with("_id")) return false;
  const std::string type = name.substr(0, name.size() - 2) + "type";
  return std::ranges::any_of(origin.source->columns, [&](const Column& other) { return other.facts->name == type; });
}

Side side_of(const Origin& origin, Effort& effort) {
  Side side{origin, {{origin.view, origin.column->name}}};
  for (std::size_t next = 0; next < side.reached.size(); ++next) {
    const auto [view, column] = side.reached[next];
    if (side.identified == nullptr && is_id_of_rows(*view, column, next > 0)) side.identified = view;
    effort.spend((view->joins.size() + side.reached.size()) * Effort::steps_for_a_node);
    for (const Join& join : view->joins) {
      for (std::size_t i = 0; i < join.columns.size(); ++i) {
        if (join.columns[i] == column) base::add_once(side.reached, ViewColumn{join.to, join.to_columns[i]});
      }
    }
  }
  return side;
}

// The fewest declared joins between two views; none if they are further apart than anyone would join.
std::vector<const Join*> declared_path(const View* from, const View* to, Effort& effort) {
  constexpr std::size_t longest_path = 6;
  std::set<const View*> seen{from};
  for (std::deque<std::pair<const View*, std::vector<const Join*>>> paths{{from, {}}}; !paths.empty();
       paths.pop_front()) {
    const View* view = paths.front().first;
    std::vector<const Join*> steps = view->joined_from;
    for (const Join& join : view->joins) steps.push_back(&join);
    effort.spend(steps.size() * Effort::steps_for_a_node);
    for (const Join* step : steps) {
      const View* next = step->from == view ? step->to : step->from;
      std::vector<const Join*> path = paths.front().second;
      path.push_back(step);
      if (next == to && (from != to || path.size() == 1)) return path;
      if (path.size() < longest_path && seen.insert(next).second) paths.emplace_back(next, std::move(path));
    }
  }
  return {};
}

bool refers_to(const View& from, const View& to) {
  return std::ranges::any_of(from.joins, [&](const Join& join) { return join.to == &to; });
}

// Whether a key that refers to nothing may hold the other side's ids all the same: profiles.user_id, or the id of
// late_orders beside orders. A declared join between the two views says that they are linked otherwise.
bool may_borrow_ids(const Side& side, const Side& other) {
  if (!side.is_only_a_key()) return false;
  const std::string noun = noun_in_id(side.origin.column->name);
  const auto is_named = [&](const ViewColumn& column) {
    const View& theirs = *column.first;
    if (!is_id_of_rows(theirs, column.second, true)) return false;
    if (!noun.empty()) return noun == noun_of(theirs);
    return !refers_to(*side.origin.view, theirs) && !refers_to(theirs, *side.origin.view) &&
           (has_noun(side.origin.view->id.name, noun_of(theirs)) ||
            has_noun(theirs.id.name, noun_of(*side.origin.view)));
  };
  return std::ranges::any_of(other.reached, is_named);
}

bool may_be_named(const View* view, const std::vector<std::string>& columns, const Side& a, const Side& b) {
  return std::ranges::all_of(columns, [&](const std::string& name) {
    const auto is_readable = [&](const Column& each) { return each.facts->name == name && each.facts->readable; };
    for (const Origin* origin : {&a.origin, &b.origin}) {
      if (origin->view == view) return std::ranges::any_of(origin->source->columns, is_readable);
    }
    return view->shows(name);
  });
}

// The catalog may lack the join that the question needs, so this informs and does not order.
std::string mention_of(const std::vector<const Join*>& path, const Side& a, const Side& b) {
  constexpr std::size_t most_mentioned = 4;
  std::vector<std::string> conditions;
  for (const Join* join : path) {
    if (!may_be_named(join->from, join->columns, a, b) || !may_be_named(join->to, join->to_columns, a, b)) return "";
    conditions.push_back(join->condition());
  }
  if (conditions.empty() || conditions.size() > most_mentioned) return "";
  return fmt::format(" The catalog links these views by {}.", base::join(conditions, " and "));
}

class JoinCheck {
 public:
  JoinCheck(Effort& effort, Warnings& warnings) : effort_(effort), warnings_(warnings) {}

  void check_condition(const Expr& condition) {
    if (condition.is(Expr::Kind::boolean)) {
      for (const Expr* part : condition.operands) check_condition(*part);
    }
    const bool pairs_rows = !condition.is_negated || condition.against == Expr::Against::subquery;
    if (condition.name == "=" && condition.operands.size() == 2 && pairs_rows)
      check(condition.first().origin, condition.second().origin);
  }

  void check(const Origin& left, const Origin& right) {
    if (!left || !right || warnings_.has_enough(WarningCode::undeclared_join)) return;
    if (left.is_hashed() != right.is_hashed()) return warn_of_tokens(left, right);
    const Side a = side_of(left, effort_);
    const Side b = side_of(right, effort_);
    if (a.identified == nullptr || b.identified == nullptr || a.identified == b.identified) return;
    if (std::ranges::find_first_of(a.reached, b.reached) != a.reached.end()) return;
    if (base::words_in(left.column->name) == base::words_in(right.column->name) &&
        !noun_in_id(left.column->name).empty())
      return;
    effort_.spend(left.source->columns.size() + right.source->columns.size());
    if (is_polymorphic(left) || is_polymorphic(right)) return;

    // Two keys of views that the catalog does not link at all may well be one key.
    const std::vector<const Join*> path = declared_path(left.view, right.view, effort_);
    if (path.empty() && a.is_only_a_key() && b.is_only_a_key()) return;
    if (may_borrow_ids(a, b) || may_borrow_ids(b, a)) return;
    warnings_.add(
        WarningCode::undeclared_join,
        fmt::format("{} = {} may pair unrelated rows: the first identifies a row of {}, and the second a row "
                    "of {}.{}",
                    left.label(), right.label(), a.identified->name, b.identified->name, mention_of(path, a, b)));
  }

 private:
  void warn_of_tokens(const Origin& left, const Origin& right) {
    warnings_.add(
        WarningCode::undeclared_join,
        fmt::format("{} = {} pairs no rows: only the {} holds the tokens of a hash mask. Join on other columns.",
                    left.label(), right.label(), left.is_hashed() ? "first" : "second"));
  }

  Effort& effort_;
  Warnings& warnings_;
};

}  // namespace

void find_undeclared_joins(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  if (bound.sources().size() < 2) return;
  JoinCheck check(effort, warnings);
  for (const FromItem* join : bound.joins()) {
    for (const auto& [left, right] : join->merged) check.check(bound.of(*left).origin, bound.of(*right).origin);
    check.check_condition(bound.of((*join->join)["quals"]));
  }
  for (const Query* query : bound.queries()) check.check_condition(bound.of((*query->node)["whereClause"]));
}

}  // namespace policy
