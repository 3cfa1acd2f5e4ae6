// SQL made of a caller's text and ours, which knows where each part came from.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "policy/parse/parse_tree.h"
#include "policy/parse/tokens.h"

namespace policy {

class SplicedSql {
 public:
  SplicedSql() = default;
  // Text that stands for the caller's at this offset.
  SplicedSql(std::string_view text, std::size_t origin) { add_part(text, static_cast<int>(origin), false); }

  // Text that stands for this node of the caller's.
  SplicedSql& add(std::string_view text, const Node& origin);
  // Text that holds a view's rules, and so has no place in the caller's.
  SplicedSql& add_rules(std::string_view text);
  SplicedSql& add(const SplicedSql& other);
  SplicedSql& copy(const std::string& original, std::size_t start, std::size_t end);

  const std::string& text() const { return text_; }
  // The location in the caller's text of this offset in ours; -1 within rules.
  int origin_of(std::size_t offset) const;

 private:
  struct Part {
    std::size_t start;
    int origin;
    bool is_copy;
  };

  SplicedSql& add_part(std::string_view text, int origin, bool is_copy);

  std::string text_;
  std::vector<Part> parts_;
};

// Puts a text in the place of the bytes from `start` up to `end`.
struct Edit {
  std::size_t start;
  std::size_t end;
  SplicedSql text;
};

inline Edit insertion(std::size_t offset, std::string_view text) { return {offset, offset, {text, offset}}; }
Edit schema_before(int location, const std::string& schema);

// Of the part of `sql` from `start` up to `end`. The edits must not overlap.
SplicedSql spliced(const std::string& sql, std::vector<Edit> edits, std::size_t start = 0,
                   std::size_t end = std::string::npos);
// Of the tree's first statement, without a semicolon.
SplicedSql spliced(const ParseTree& tree, std::vector<Edit> edits);

// Edits that go by tokens.
class Edits {
 public:
  // Throws INPUT_TOO_LARGE once more than `most_added` bytes are added.
  Edits(const std::string& sql, std::size_t most_added) : sql_(sql), tokens_(scan(sql)), room_(most_added) {}

  // Tokens go by their index. One that is out of range is of no kind and has no text.
  std::size_t token_at(const Node& node) const;
  bool is(std::size_t token, std::string_view lower_case_text) const;
  // The token after a dotted name of so many parts, and the one after a closing parenthesis.
  std::size_t after_name(std::size_t first, std::size_t parts) const;
  std::size_t after_parentheses(std::size_t opening) const;
  // The first token of a condition in WHERE or ON, and the one after it. It must have no CASE and no subquery.
  std::pair<std::size_t, std::size_t> tokens_of_condition(const Node& condition) const;
  // The token after the last sort key. The statement must have exactly one ORDER BY.
  std::size_t after_order_by() const;

  // Of the tokens from `first` up to, and not including, `after`.
  void replace(std::size_t first, std::size_t after, SplicedSql with);
  // Past the last token, that is at the end of the text, which may be within a comment.
  void insert_before(std::size_t token, SplicedSql text);

  SplicedSql result();

 private:
  std::size_t start_of(std::size_t token) const;
  void add(Edit edit);

  const std::string& sql_;
  const std::vector<Token> tokens_;
  std::size_t room_;
  std::vector<Edit> edits_;
};

}  // namespace policy
