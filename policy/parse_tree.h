#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "policy/error.h"

namespace policy {

constexpr std::size_t longest_parsable_sql = 1 << 20;

// A node, list or scalar of libpg_query's tree. Iterating gives a node's fields or a list's items.
// A field that is absent is false, has no children and reads as empty, as the parser omits zero and false.
class Node {
 public:
  explicit operator bool() const { return present_; }

  // PostgreSQL's name for the node's type; empty for lists and scalars.
  std::string_view kind() const { return kind_; }
  bool is(std::string_view kind) const { return kind_ == kind; }
  std::string_view key() const { return key_; }
  std::string_view text() const { return text_; }
  int number() const;
  // The offset in bytes of the node's first token; -1 when the parser made the node up.
  int location() const { return (*this)["location"].number(); }

  const Node& operator[](std::string_view key) const;
  const Node& at(std::size_t index) const;
  const Node& back() const { return at(size() - 1); }
  std::size_t size() const { return children_.size(); }
  auto begin() const { return children_.begin(); }
  auto end() const { return children_.end(); }

  // The text of a String node, and of the last one in a list, which is a dotted name without its schema.
  std::string_view string() const { return (*this)["sval"].text(); }
  std::string_view last_name() const { return back().string(); }

 private:
  friend class TreeBuilder;

  std::string_view key_;
  std::string_view kind_;
  std::string_view text_;
  std::vector<Node> children_;
  bool present_ = false;
};

// A caller's SQL and PostgreSQL's own parse of it. Parse on long-lived threads only: libpg_query leaks a
// thread-local key for each thread that calls it.
class ParseTree {
 public:
  // Throws INPUT_TOO_LARGE, SYNTAX_ERROR, or STATEMENT_BLOCKED for another dialect's way to write.
  ParseTree(std::string sql, std::size_t max_bytes);
  ParseTree(const ParseTree&) = delete;
  ParseTree& operator=(const ParseTree&) = delete;

  const std::string& sql() const { return sql_; }
  const Node& statements() const { return root_["stmts"]; }

  // The same for statements that differ only in constants, spacing or comments.
  std::string fingerprint() const;

  // A byte offset as a position for Error.
  std::size_t position(int location) const;

 private:
  std::string sql_;
  std::unique_ptr<char, void (*)(void*)> json_;  // The nodes' texts point into it.
  Node root_;
};

}  // namespace policy
