// PostgreSQL keeps a view, a policy or a generated column as a pg_node_tree, in which it has resolved every name
// itself. Unlike pg_get_viewdef, reading one takes no lock and needs no grammar of the server's release.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace policy {

// A node such as {VAR :varno 1}, a list, or a scalar. A field that is absent or <> is false, and has no children.
struct StoredNode {
  std::string_view key;   // As a field, without its colon.
  std::string_view kind;  // Empty for a list or a scalar.
  std::string_view text;  // Of a scalar, with its escapes.
  std::vector<StoredNode> children;

  explicit operator bool() const { return !kind.empty() || !text.empty() || !children.empty(); }
  const StoredNode& operator[](std::string_view field) const;
  std::int64_t number() const;
  bool is_true() const { return text == "true"; }
  // The bytes of a CONST's value, after any header.
  std::string bytes() const;

  // Whether it holds for this node or any below it.
  bool contains(const std::function<bool(const StoredNode&)>& holds) const;
};

// A text as it ends the bytes of a CONST, for a search in a tree that is not parsed.
std::string as_stored_bytes(const std::string& text);

struct NodeTreeTooDeep : std::exception {};

// The nodes point into `text`. Throws NodeTreeTooDeep.
StoredNode read_node_tree(std::string_view text);

}  // namespace policy
