#include "policy/metrics/paths.h"

#include <optional>
#include <set>

#include "base/text.h"

namespace policy {
namespace {

// A path's kind is the sort of step that each of its legs takes. A one-to-one join fits any leg.
enum class Leg { to_ones, to_manys, either };
using Legs = std::vector<Leg>;

bool fits(const JoinStep& step, Leg leg) {
  return leg == Leg::either || step.join->is_one_to_one() || step.is_forward == (leg == Leg::to_ones);
}

// A loop can be cut out of a path without changing its kind, so the shortest has none.
std::optional<JoinPath> shortest_path(const View& from, const View& to, const Legs& legs, const Join* without) {
  struct Progress {
    const View* view;
    std::size_t leg;
    JoinPath path;
  };
  std::set<std::pair<const View*, std::size_t>> seen{{&from, 0}};
  std::vector<Progress> queue{{&from, 0, {}}};
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const Progress here = std::move(queue[i]);
    if (here.view == &to) return here.path;
    for (const JoinStep& step : steps_from(*here.view)) {
      std::size_t leg = here.leg;
      while (leg < legs.size() && !fits(step, legs[leg])) ++leg;
      if (leg == legs.size() || step.join == without || !seen.emplace(&step.target(), leg).second) continue;
      queue.push_back({&step.target(), leg, here.path});
      queue.back().path.push_back(step);
    }
  }
  return std::nullopt;
}

// Any other path lacks some join of the shortest, so this finds a second one if there is one.
void add_paths(const View& from, const View& to, const Legs& legs, std::vector<JoinPath>& paths) {
  const std::optional<JoinPath> shortest = shortest_path(from, to, legs, nullptr);
  if (!shortest) return;
  base::add_once(paths, *shortest);
  for (const JoinStep& step : *shortest) {
    if (std::optional<JoinPath> other = shortest_path(from, to, legs, step.join)) base::add_once(paths, *other);
  }
}

}  // namespace

std::vector<std::string> JoinStep::names() const {
  std::vector<std::string> all{target().id.name};
  for (const std::string& column : join->columns) all.push_back(is_forward ? column : all[0] + "_by_" + column);
  return all;
}

std::vector<JoinStep> steps_from(const View& view) {
  std::vector<JoinStep> steps;
  steps.reserve(view.joins.size() + view.joined_from.size());
  for (const Join& join : view.joins) steps.push_back({&join, true});
  for (const Join* join : view.joined_from) steps.push_back({join, false});
  return steps;
}

std::vector<JoinPath> paths_between(const View& from, const View& to) {
  std::vector<JoinPath> paths;
  add_paths(from, to, {Leg::to_ones}, paths);
  add_paths(from, to, {Leg::to_manys}, paths);
  if (paths.empty()) add_paths(from, to, {Leg::to_manys, Leg::to_ones}, paths);
  if (paths.empty()) add_paths(from, to, {Leg::either}, paths);
  return paths;
}

std::vector<const View*> views_joined_to(const View& view) {
  std::vector<const View*> views{&view};
  std::set<const View*> seen{&view};
  for (std::size_t i = 0; i < views.size(); ++i) {
    for (const JoinStep& step : steps_from(*views[i])) {
      if (seen.insert(&step.target()).second) views.push_back(&step.target());
    }
  }
  return views;
}

}  // namespace policy
