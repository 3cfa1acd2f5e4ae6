#include "policy/metrics/dimension.h"

#include <fmt/core.h>

#include "base/text.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

constexpr std::size_t most_name_parts = 16;

// As it is stored or, failing that, as SQL folds it.
std::vector<const View*> views_called(const Views& views, const Name& name) {
  const std::vector<const View*> found = views.named(name);
  return found.empty() ? views.named({base::ascii_lower(name.schema), base::ascii_lower(name.name)}) : found;
}

const View& one_view_called(const Views& views, const std::string& name) {
  const std::vector<const View*> found = views_called(views, {.name = name});
  try {
    return found.size() == 1 ? *found.front() : views.require({.name = base::abbreviate(name)});
  } catch (Error& error) {
    error.code = Code::invalid_argument;
    throw;
  }
}

std::vector<JoinStep> steps_called(const View& from, const std::string& name) {
  std::vector<JoinStep> steps = steps_from(from);
  std::erase_if(steps, [&](const JoinStep& step) {
    return std::ranges::none_of(step.names(), [&](const std::string& own) { return same_but_for_case(own, name); });
  });
  return steps;
}

std::string spelling_of(const JoinStep& step, const View& from) {
  const std::vector<std::string> names = step.names();
  const auto own = std::ranges::find_if(names, [&](const auto& name) { return steps_called(from, name).size() == 1; });
  return quote_identifier(own != names.end() ? *own : names.back());
}

JoinStep step_called(const View& from, const std::string& name) {
  const std::vector<JoinStep> steps = steps_called(from, name);
  if (steps.size() == 1) return steps.front();
  std::vector<std::string> choices;
  for (const JoinStep& step : steps.empty() ? steps_from(from) : steps) choices.push_back(spelling_of(step, from));
  throw Error(Code::invalid_argument,
              fmt::format("{} has {} named {}.", from.name, steps.empty() ? "no join" : "several joins",
                          quote_identifier(base::abbreviate(name))),
              choices.empty() ? "Write view.column." : fmt::format("Write one of {}.", base::join(choices, ", ", 20)));
}

}  // namespace

bool same_but_for_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && base::ascii_lower(a) == base::ascii_lower(b);
}

bool Dimension::ends_like(const Dimension& other) const {
  return &view() == &other.view() && same_but_for_case(column, other.column);
}

NameParts split_name(std::string_view text) {
  const std::string name = base::trimmed(text);
  NameParts parts(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '.' && !is_quoted) {
      parts.emplace_back();
    } else if (name[i] != '"') {
      parts.back() += name[i];
    } else if (is_quoted && name[i + 1] == '"') {
      parts.back() += name[++i];
    } else {
      is_quoted = !is_quoted;
    }
  }
  if (is_quoted || base::contains(parts, "") || base::contains(name, '\0')) {
    throw Error(Code::invalid_argument, fmt::format("\"{}\" is not the name of a column.", base::abbreviate(name)),
                "Write view.column.");
  }
  return parts;
}

Dimension dimension_named(const NameParts& parts, const Views& views, const View* home) {
  if (parts.size() > most_name_parts)
    throw Error(Code::invalid_argument, fmt::format("A name has at most {} parts.", most_name_parts));
  Dimension dimension{.start = home, .column = parts.back()};
  if (parts.size() == 1) {
    if (home != nullptr) return dimension;
    throw Error(Code::invalid_argument, fmt::format("{} could be a column of several views.", parts[0]),
                "Write view.column.");
  }
  const auto with_schema = parts.size() > 2 ? views_called(views, {parts[0], parts[1]}) : std::vector<const View*>();
  dimension.start = with_schema.empty() ? &one_view_called(views, parts[0]) : with_schema.front();
  for (std::size_t i = with_schema.empty() ? 1 : 2; i + 1 < parts.size(); ++i)
    dimension.steps.push_back(step_called(dimension.view(), parts[i]));
  return dimension;
}

std::string spelling_of(const Dimension& dimension, const Views& views) {
  const View* at = dimension.start;
  std::string text = views.named({.name = at->id.name}).size() == 1 ? quote_identifier(at->id.name) : at->name;
  for (const JoinStep& step : dimension.steps) {
    text += '.' + spelling_of(step, *at);
    at = &step.target();
  }
  return text + '.' + quote_identifier(dimension.column);
}

const std::vector<JoinPath>& PathFinder::paths(const View& from, const View& to) {
  const auto [entry, is_new] = known_.try_emplace({&from, &to});
  if (is_new) entry->second = paths_between(from, to);
  return entry->second;
}

// It starts from the last view to which the way is plain, so that it means the same for a metric of another view.
Dimension PathFinder::choice_of(const View& from, JoinPath path, const Dimension& asked) {
  Dimension choice = asked;
  do {
    choice.steps.insert(choice.steps.begin(), path.back());
    path.pop_back();
    choice.start = path.empty() ? &from : &path.back().target();
  } while (!path.empty() && paths(from, *choice.start) != std::vector<JoinPath>(1, path));
  return choice;
}

JoinPath PathFinder::path(const Metric& metric, const Dimension& dimension) {
  const View& from = *metric.view;
  const std::vector<JoinPath>& found = paths(from, *dimension.start);
  if (found.size() == 1) {
    JoinPath whole = found.front();
    whole.insert(whole.end(), dimension.steps.begin(), dimension.steps.end());
    return whole;
  }
  std::vector<std::string> choices;
  if (found.empty()) {
    for (const View* view : views_joined_to(from)) choices.push_back(view->name);
    throw Error(Code::invalid_argument,
                fmt::format("No declared join leads from {}, the view of {}, to {}.", from.name, metric.name,
                            dimension.start->name),
                fmt::format("{} can take the columns of {}.", metric.name, base::join(choices, ", ", 20)));
  }
  choices.reserve(found.size());
  for (const JoinPath& each : found) choices.push_back(spelling_of(choice_of(from, each, dimension), views_));
  throw Error(Code::invalid_argument,
              fmt::format("Several paths of joins lead from {}, the view of {}, to {}.", from.name, metric.name,
                          dimension.start->name),
              fmt::format("Name the one that you mean, such as {}.", base::join(choices, " or ", 6)));
}

}  // namespace policy
