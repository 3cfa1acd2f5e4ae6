#include "policy/lineage/node_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace policy {
namespace {

class NodeTreeReader {
 public:
  explicit NodeTreeReader(std::string_view text) : rest_(text) { advance(); }

  StoredNode value(int depth) {
    constexpr int deepest = 1200;  // Bounds the stack of every walk.
    if (depth > deepest) throw NodeTreeTooDeep();
    StoredNode node;
    const std::string_view first = advance();
    if (first == "{") {
      node.kind = advance();
      while (is_before("}")) node.children.push_back(field(depth + 1));
    } else if (first == "(") {
      while (is_before(")")) node.children.push_back(value(depth + 1));
    } else if (first != "<>") {
      node.text = first;
    }
    return node;
  }

 private:
  StoredNode field(int depth) {
    const std::string_view key = advance().substr(1);
    StoredNode node = value(depth);
    node.key = key;
    // A constant's length is followed by its bytes.
    if (next_ == "[") {
      advance();
      while (is_before("]")) node.children.push_back({.text = advance()});
    }
    return node;
  }

  // Takes the closing token once it is reached.
  bool is_before(std::string_view closing) {
    if (!next_.empty() && next_ != closing) return true;
    advance();
    return false;
  }

  std::string_view advance() {
    const auto is_bracket = [](char c) { return c == '(' || c == ')' || c == '{' || c == '}'; };
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    std::size_t length = 0;
    while (length < rest_.size() && rest_[length] != ' ' && !is_bracket(rest_[length])) {
      length += rest_[length] == '\\' ? 2U : 1U;
    }
    const std::string_view token = rest_.substr(0, std::max<std::size_t>(length, 1));
    rest_.remove_prefix(token.size());
    return std::exchange(next_, token);
  }

  std::string_view rest_;
  std::string_view next_;
};

}  // namespace

const StoredNode& StoredNode::operator[](std::string_view field) const {
  static const StoredNode absent;
  const auto found = std::ranges::find(children, field, &StoredNode::key);
  return found == children.end() ? absent : *found;
}

std::int64_t StoredNode::number() const {
  std::int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::string StoredNode::bytes() const {
  std::string value;
  for (const StoredNode& byte : (*this)["constvalue"].children) value += static_cast<char>(byte.number());
  constexpr std::size_t header = 4;
  return (*this)["constlen"].number() == -1 && value.size() >= header ? value.substr(header) : value;
}

bool StoredNode::contains(const std::function<bool(const StoredNode&)>& holds) const {
  if (!kind.empty() && holds(*this)) return true;
  return std::ranges::any_of(children, [&](const StoredNode& child) { return child.contains(holds); });
}

std::string as_stored_bytes(const std::string& text) {
  return fmt::format(" {} ]", fmt::join(std::vector<int>(text.begin(), text.end()), " "));
}

StoredNode read_node_tree(std::string_view text) { return NodeTreeReader(text).value(0); }

}  // namespace policy
