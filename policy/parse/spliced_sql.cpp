#include "policy/parse/spliced_sql.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/parse/expressions.h"

namespace policy {

SplicedSql& SplicedSql::add_part(std::string_view text, int origin, bool is_copy) {
  parts_.push_back({text_.size(), origin, is_copy});
  text_.append(text);
  return *this;
}

SplicedSql& SplicedSql::add(std::string_view text, const Node& origin) {
  return add_part(text, origin.location(), false);
}

SplicedSql& SplicedSql::add_rules(std::string_view text) { return add_part(text, -1, false); }

SplicedSql& SplicedSql::add(const SplicedSql& other) {
  for (const Part& part : other.parts_) parts_.push_back({text_.size() + part.start, part.origin, part.is_copy});
  text_ += other.text_;
  return *this;
}

SplicedSql& SplicedSql::copy(const std::string& original, std::size_t start, std::size_t end) {
  return add_part(std::string_view(original).substr(start, end - start), static_cast<int>(start), true);
}

int SplicedSql::origin_of(std::size_t offset) const {
  const Part& part = *std::prev(std::ranges::upper_bound(parts_, offset, {}, &Part::start));
  return part.is_copy ? part.origin + static_cast<int>(offset - part.start) : part.origin;
}

std::size_t Edits::token_at(const Node& node) const {
  const auto location = static_cast<std::size_t>(node.location());
  const auto found = std::ranges::lower_bound(tokens_, location, {}, &Token::start);
  if (found == tokens_.end() || found->start != location) throw std::logic_error("a node starts at no token");
  return static_cast<std::size_t>(found - tokens_.begin());
}

bool Edits::is(std::size_t token, std::string_view lower_case_text) const {
  if (token >= tokens_.size()) return false;
  const auto [kind, start, end] = tokens_[token];
  return end == start + lower_case_text.size() && base::ascii_lower(sql_.substr(start, end - start)) == lower_case_text;
}

std::size_t Edits::after_name(std::size_t first, std::size_t parts) const {
  std::size_t token = first;
  for (std::size_t part = 0; part < parts; ++part) {
    if (part > 0) ++token;  // The dot.
    const bool may_have_escape = base::ascii_lower(sql_.substr(tokens_.at(token).start, 3)) == "u&\"";
    token += may_have_escape && is(token + 1, "uescape") ? 3U : 1U;
  }
  return token;
}

std::size_t Edits::after_parentheses(std::size_t opening) const {
  int depth = 0;
  for (std::size_t token = opening;; ++token) {
    if (tokens_.at(token).kind == '(') ++depth;
    if (tokens_[token].kind == ')' && --depth == 0) return token + 1;
  }
}

// The tree has only where each node starts, and nothing of parentheses.
std::pair<std::size_t, std::size_t> Edits::tokens_of_condition(const Node& condition) const {
  static const base::WordList endings(
      ") , ; and cross except fetch full group having inner intersect join left limit natural offset on or order right "
      "union using where window");
  std::size_t first = tokens_.size();
  std::size_t last = 0;
  for_each_node(condition, [&](const Node& node) {
    if (!node["location"] || node.location() < 0) return;
    first = std::min(first, token_at(node));
    last = std::max(last, token_at(node));
  });
  const auto ends_it = [&](std::size_t token) {
    const auto [kind, start, end] = tokens_[token];
    return !is(token - 1, ".") && end > start && endings.contains(base::ascii_lower(sql_.substr(start, end - start)));
  };
  int depth = 0;
  std::size_t after = first;
  for (; after < tokens_.size() && (after <= last || depth > 0 || !ends_it(after)); ++after) {
    if (tokens_[after].kind == '(' || tokens_[after].kind == '[') ++depth;
    if (tokens_[after].kind != ')' && tokens_[after].kind != ']') continue;
    if (depth == 0) --first;
    depth = std::max(depth - 1, 0);
  }
  return {first, after};
}

std::size_t Edits::after_order_by() const {
  const auto is_keyword = [&](std::size_t token, std::string_view word) {
    return is(token, word) && !is(token - 1, ".");
  };
  std::size_t token = 0;
  while (token < tokens_.size() && !(is_keyword(token, "order") && is(token + 1, "by"))) ++token;
  const auto ends_it = [&] {
    return is(token, ")") || is(token, ";") || is_keyword(token, "limit") || is_keyword(token, "offset") ||
           is_keyword(token, "fetch");
  };
  while (token < tokens_.size() && !ends_it()) token = is(token, "(") ? after_parentheses(token) : token + 1;
  return token;
}

void Edits::replace(std::size_t first, std::size_t after, SplicedSql with) {
  add({tokens_.at(first).start, start_of(after), std::move(with)});
}

void Edits::insert_before(std::size_t token, SplicedSql text) {
  add({start_of(token), start_of(token), std::move(text)});
}

// Edits end where the next token starts, since the scanner's ends are wrong for some forms, such as U&"…".
std::size_t Edits::start_of(std::size_t token) const {
  return token < tokens_.size() ? tokens_[token].start : sql_.size();
}

void Edits::add(Edit edit) {
  if (edit.text.text().size() > room_) {
    throw base::Error(base::Code::input_too_large, "With the rules of its views, the statement is too long.",
                      "Name each view fewer times: a CTE can read it once.");
  }
  room_ -= edit.text.text().size();
  edits_.push_back(std::move(edit));
}

SplicedSql Edits::result() { return spliced(sql_, std::move(edits_)); }

SplicedSql spliced(const std::string& sql, std::vector<Edit> edits, std::size_t start, std::size_t end) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return std::pair(edit.start, edit.end); });
  SplicedSql result;
  for (const Edit& edit : edits) {
    if (edit.start < start) throw std::logic_error("two edits of a statement overlap");
    result.copy(sql, start, edit.start).add(edit.text);
    start = edit.end;
  }
  result.copy(sql, start, std::min(end, sql.size()));
  return result;
}

SplicedSql spliced(const ParseTree& tree, std::vector<Edit> edits) {
  const auto start = static_cast<std::size_t>(tree.statements().at(0)["stmt_location"].number());
  const auto length = static_cast<std::size_t>(tree.statements().at(0)["stmt_len"].number());
  return spliced(tree.sql(), std::move(edits), start, length == 0 ? std::string::npos : start + length);
}

// The space keeps the schema apart from a keyword that touches a quoted name.
Edit schema_before(int location, const std::string& schema) {
  return insertion(static_cast<std::size_t>(location), ' ' + quote_identifier(schema) + '.');
}

}  // namespace policy
