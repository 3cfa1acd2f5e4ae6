#pragma once

#include <string>

#include "base/yaml.h"
#include "server/admin/relations/relations.h"

namespace admin {

// The text of a YAML file, to which only whole lines of comment can be added. It loads as it did before.
class CommentedFile {
 public:
  explicit CommentedFile(const std::string& text);

  // Whether a comment's whole line says this, however it is indented.
  bool says(const std::string& comment) const;

  // Whether a key, or a list's item, is the first thing on its line, so that a comment can stand above it.
  bool starts_its_line(const base::Yaml& value) const;

  // Adds comments above a value and at its indentation; at the end of the file, unless it starts its line.
  void add_above(const base::Yaml& value, const Names& comments);

  // Adds comments below the list that is the value of one of the root's keys, at the indentation of its items.
  void add_below(const base::Yaml& root, const base::Yaml& list, const Names& comments);

  std::string text() const;

 private:
  void add(std::size_t index, const std::string& indentation, const Names& comments);
  std::string indentation_of(const base::Yaml& value) const;

  std::string byte_order_mark_;
  std::string line_end_;
  Names lines_;  // Each with its end, if it has one.
  std::set<std::string> comments_;
  std::map<std::size_t, std::string> added_;  // By the index of the line below.
};

}  // namespace admin
