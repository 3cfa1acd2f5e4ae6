#include "policy/advice/origins.h"

#include "policy/parse/expressions.h"

namespace policy {

const Column* Origins::column_in(const Node& expression) const {
  return resolution_.column_of(without_casts(expression));
}

Origin Origins::of(const Column* column) {
  if (column == nullptr) return {};
  if (column->facts != nullptr) return {column->source->view, column->facts, column->source};
  return column->source->query != nullptr ? of(*column->source->query, column->position) : Origin{};
}

Origin Origins::of(const Query& query, std::size_t output) {
  constexpr std::size_t max_depth = 200;  // Nothing else bounds a chain of CTEs.
  if (query.has_unknown_outputs || output >= query.outputs.size() || depth_ == max_depth) return {};
  const Output& wanted = query.outputs[output];
  if (const auto found = known_.find(&wanted); found != known_.end()) return found->second;
  Origin origin;
  ++depth_;
  if (query.left != nullptr) {
    if (const Origin left = of(*query.left, output); left == of(*query.right, output)) origin = left;
  } else {
    origin = wanted.expression != nullptr ? of(*wanted.expression) : of(wanted.column);
  }
  --depth_;
  return known_[&wanted] = origin;
}

}  // namespace policy
