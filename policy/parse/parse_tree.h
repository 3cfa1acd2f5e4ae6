#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace policy {

constexpr std::size_t longest_parsable_sql = 1 << 20;

// A node, list or scalar of libpg_query's tree. Iterating gives a node's fields or a list's items.
// A field that is absent is false, has no children and reads as empty, as the parser omits zero and false.
class Node {
 public:
  explicit operator bool() const { return id_ != 0; }

  // Unique within its tree, and below the tree's node_count().
  std::size_t id() const { return id_; }

  // PostgreSQL's name for the node's type; empty for lists and scalars.
  std::string_view kind() const { return is_scalar_ ? std::string_view() : word(); }
  bool is(std::string_view kind) const { return !is_scalar_ && word() == kind; }
  std::string_view key() const { return {key_, key_size_}; }
  std::string_view text() const { return is_scalar_ ? word() : std::string_view(); }
  int number() const;
  // The offset in bytes of the node's first token; -1 when the parser made the node up.
  int location() const { return (*this)["location"].number(); }

  // Inline, so that comparing with a literal takes no call.
  const Node& operator[](std::string_view key) const {
    for (const Node& child : *this) {
      if (child.key() == key) return child;
    }
    return at(size_);
  }
  const Node& at(std::size_t index) const;
  const Node& back() const { return at(size() - 1); }
  std::size_t size() const { return size_; }
  const Node* begin() const { return children_; }
  const Node* end() const { return children_ + size_; }

  // The text of a String node, and of the last one in a list, which is a dotted name without its schema.
  std::string_view string() const { return (*this)["sval"].text(); }
  std::string_view last_name() const { return back().string(); }

 private:
  friend class TreeBuilder;

  std::string_view word() const { return {word_, word_size_}; }

  // Packed, since each byte of SQL can make six nodes.
  const char* key_ = "";
  const char* word_ = "";  // A scalar's text, or a node's kind.
  const Node* children_ = nullptr;
  std::uint32_t word_size_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t id_ = 0;  // 0 for an absent field.
  std::uint16_t key_size_ = 0;
  bool is_scalar_ = false;
};

// A caller's SQL and PostgreSQL's own parse of it. Parse on long-lived threads only: libpg_query leaks a
// thread-local key for each thread that calls it.
class ParseTree {
 public:
  // Throws INPUT_TOO_LARGE, SYNTAX_ERROR, or STATEMENT_BLOCKED for a write that cannot be parsed.
  ParseTree(std::string sql, std::size_t max_bytes);
  ParseTree(const ParseTree&) = delete;
  ParseTree& operator=(const ParseTree&) = delete;

  const std::string& sql() const { return sql_; }
  const Node& statements() const { return root_["stmts"]; }

  std::size_t node_count() const { return node_count_; }

  // The same for statements that differ only in constants, spacing or comments.
  std::string fingerprint() const;

  // A byte offset as a position for Error.
  std::size_t position(int location) const;

 private:
  std::string sql_;
  std::unique_ptr<char, void (*)(void*)> json_;  // The nodes' texts point into it.
  std::pmr::monotonic_buffer_resource nodes_;
  Node root_;
  std::size_t node_count_ = 0;
};

}  // namespace policy
