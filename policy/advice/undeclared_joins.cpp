#include <fmt/core.h>

#include <deque>
#include <set>

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/advice/origins.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using base::Warning;

constexpr std::size_t steps_for_a_join = 20;

using ViewColumn = std::pair<const View*, std::string_view>;

// The column itself, and each key column that it leads to by declared joins.
std::set<ViewColumn> referenced_by(const Origin& origin) {
  std::set<ViewColumn> reached;
  for (std::vector<ViewColumn> pending{{origin.view, origin.column->name}}; !pending.empty();) {
    const ViewColumn next = pending.back();
    pending.pop_back();
    if (!reached.insert(next).second) continue;
    for (const Join& join : next.first->joins) {
      for (std::size_t i = 0; i < join.columns.size(); ++i) {
        if (join.columns[i] == next.second) pending.emplace_back(join.to, join.to_columns[i]);
      }
    }
  }
  return reached;
}

bool is_fair(const Origin& a, const Origin& b) {
  const std::set<ViewColumn> from_a = referenced_by(a);
  return std::ranges::any_of(referenced_by(b), [&](const ViewColumn& column) { return from_a.contains(column); });
}

// The fewest declared joins between two views; none if they are further apart than anyone would join.
std::vector<const Join*> declared_path(const View* from, const View* to, Effort& effort) {
  constexpr std::size_t longest_path = 4;
  std::set<const View*> seen{from};
  for (std::deque<std::pair<const View*, std::vector<const Join*>>> paths{{from, {}}}; !paths.empty();
       paths.pop_front()) {
    const View* view = paths.front().first;
    std::vector<const Join*> steps = view->joined_from;
    for (const Join& join : view->joins) steps.push_back(&join);
    effort.spend(steps.size() * steps_for_a_join);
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

class JoinCheck {
 public:
  JoinCheck(const Resolution& resolution, Effort& effort)
      : resolution_(resolution), effort_(effort), origins_(resolution) {}

  void visit(const Node& node) {
    if (node.is("SelectStmt")) {
      for (const FromItem* item : resolution_.query_of(node).from) note_using(*item);
      for (const Node* part : conjuncts(node["whereClause"])) note_condition(*part);
    } else if (node.is("JoinExpr")) {
      for (const Node* part : conjuncts(node["quals"])) note_condition(*part);
    }
  }

  // Beside a declared join, a further equality is a filter, and a way to compare what is joined already.
  void add_warnings(std::vector<Warning>& found) {
    constexpr std::size_t enough = 10;
    for (const Equality& suspect : suspects_) {
      if (found.size() == enough || group_of(suspect.left_source) == group_of(suspect.right_source)) continue;
      std::vector<std::string> conditions;
      for (const Join* join : declared_path(suspect.left.view, suspect.right.view, effort_))
        conditions.push_back(join->condition());
      if (conditions.empty()) continue;
      found.push_back({"UNDECLARED_JOIN",
                       fmt::format("{} = {} is not how these views connect, so it may pair unrelated rows. Join on {}.",
                                   suspect.left.label(), suspect.right.label(), base::join(conditions, ", then on "))});
    }
  }

 private:
  struct Equality {
    const void* left_source;
    const void* right_source;
    Origin left;
    Origin right;
  };

  void note_using(const FromItem& item) {
    if (item.join == nullptr) return;
    for (const auto& [left, right] : item.merged) note(left, right);
    note_using(*item.left);
    note_using(*item.right);
  }

  void note_condition(const Node& condition) {
    if (condition.is("BoolExpr")) {
      for (const Node& part : condition["args"]) note_condition(part);
    }
    for (const auto& [left, right] : equated(condition)) note(origins_.column_in(*left), origins_.column_in(*right));
    const Column* tested =
        condition["subLinkType"].text() == "ANY_SUBLINK" ? origins_.column_in(condition["testexpr"]) : nullptr;
    if (tested != nullptr && base::is_any_of(condition["operName"].last_name(), {"", "="})) {
      const Query& list = resolution_.query_of(condition["subselect"]);
      note({tested->source, &list, origins_.of(tested), origins_.of(list, 0)});
    }
  }

  void note(const Column* left, const Column* right) {
    if (left != nullptr && right != nullptr) note({left->source, right->source, origins_.of(left), origins_.of(right)});
  }

  void note(const Equality& equality) {
    if (!equality.left || !equality.right) return;
    effort_.spend((equality.left.view->joins.size() + equality.right.view->joins.size() + 1) * steps_for_a_join);
    if (!is_fair(equality.left, equality.right)) return suspects_.push_back(equality);
    const void* left = group_of(equality.left_source);
    if (const void* right = group_of(equality.right_source); left != right) joined_to_[left] = right;
  }

  const void* group_of(const void* source) const {
    for (auto next = joined_to_.find(source); next != joined_to_.end(); next = joined_to_.find(source)) {
      effort_.spend(steps_for_a_join);
      source = next->second;
    }
    return source;
  }

  const Resolution& resolution_;
  Effort& effort_;
  Origins origins_;
  std::vector<Equality> suspects_;
  std::unordered_map<const void*, const void*> joined_to_;
};

}  // namespace

void find_undeclared_joins(const Resolution& resolution, Effort& effort, std::vector<Warning>& warnings) {
  JoinCheck check(resolution, effort);
  for_each_node(*resolution.root().node, [&](const Node& node) { check.visit(node); });
  check.add_warnings(warnings);
}

}  // namespace policy
