#include "policy/metrics/fragment.h"

#include <fmt/core.h>
#include <pg_query/pg_query.pb-c.h>

#include <map>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/parse/tokens.h"
#include "policy/resolve/statement.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

// Nothing follows the expression, so it cannot close a parenthesis that it did not open.
constexpr std::string_view fragment_lead = "SELECT WHERE ";

Error not_one_expression(std::string message) {
  return {Code::invalid_argument, std::move(message),
          "Write only the expression, with no semicolon and no further clause."};
}

std::shared_ptr<const ParseTree> parse_fragment(const std::string& text, const Catalog& catalog) {
  try {
    auto tree = std::make_shared<const ParseTree>(std::string(fragment_lead) + text, catalog.limits.max_sql_bytes);
    const Statement statement(tree, catalog);
    for (const Node& clause : *statement.select) {
      if (!base::is_any_of(clause.key(), {"whereClause", "limitOption", "op"}))
        throw not_one_expression("This is more than one SQL expression.");
    }
    if (!statement.parameters.empty())
      throw Error(Code::invalid_argument, "There are no parameters here.", "Write the value in the SQL.");
    return tree;
  } catch (Error& error) {
    error.position -= std::min(error.position, fragment_lead.size());
    if (error.code == Code::syntax_error)
      error.hint = "Write one expression in PostgreSQL's dialect, with no SELECT or WHERE before it.";
    throw;
  }
}

std::vector<std::string> source_names_in(const Node& select) {
  std::vector<std::string> names;
  for_each_node(select, [&](const Node& node) {
    if (node.is("Alias")) names.emplace_back(node["aliasname"].text());
    if (node["alias"]) return;
    if (node.is("RangeVar")) names.emplace_back(node["relname"].text());
    if (node.is("RangeFunction")) names.emplace_back(node["functions"].at(0)["items"].at(0)["funcname"].last_name());
  });
  return names;
}

}  // namespace

Fragment::Fragment(const std::string& text, const Catalog& catalog)
    : tree_(parse_fragment(text, catalog)), bound_(std::make_shared<const BoundStatement>(root())) {
  scan();
  survey(root(), nullptr);
}

void Fragment::scan() {
  const std::string& sql = tree_->sql();
  const std::vector<policy::Token> all = scan_with_comments(sql);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const int kind = all[i].kind;
    const std::size_t start = all[i].start;
    if (start < fragment_lead.size()) continue;
    if (kind == ';') throw not_one_expression("An expression has no semicolon.");
    // With it, one name is three tokens.
    if (kind == PG_QUERY__TOKEN__UESCAPE) throw Error(Code::invalid_argument, "UESCAPE is not allowed here.");
    if (is_comment(all[i])) {
      if (!tokens_.empty()) tokens_.back().has_space_after = true;
      continue;
    }
    const std::size_t end = i + 1 < all.size() ? all[i + 1].start : sql.size();
    std::string text = base::trimmed(std::string_view(sql).substr(start, end - start));
    const bool has_space_after = text.size() < end - start;
    tokens_.push_back({kind, start, std::move(text), has_space_after});
  }
}

// `inner_names` is null outside a subquery.
void Fragment::survey(const Node& node, const std::vector<std::string>* inner_names) {
  if (node.is("TypeName")) return;  // A word among its modifiers is no column.
  if (node.is("SelectStmt") && inner_names == nullptr) {
    has_subquery_ = true;
    const std::vector<std::string> names = source_names_in(node);
    inner_names_.insert(inner_names_.end(), names.begin(), names.end());
    return survey(node, &names);
  }
  if (!node.is("ColumnRef")) {
    for (const Node& child : node) survey(child, inner_names);
    return;
  }
  const Node& fields = node["fields"];
  if (inner_names != nullptr &&
      (fields.size() == 1 || base::contains(*inner_names, fields.at(fields.size() - 2).string()))) {
    return;
  }
  if (ends_in_star(node)) throw Error(Code::invalid_argument, "A whole row cannot stand here.", "Name its columns.");
  columns_.push_back(&node);
}

std::string Fragment::sql(const ColumnWriter& write) const { return sql_between(0, tokens_.size(), write); }

std::string Fragment::sql_between(std::size_t first, std::size_t end, const ColumnWriter& write) const {
  std::map<std::size_t, const Node*> column_at;
  for (const Node* column : write ? columns_ : std::vector<const Node*>())
    column_at[static_cast<std::size_t>(column->location())] = column;
  // A token of one character is that character. A name needs no space beside one, unless it is a keyword's neighbour.
  const auto is_symbol = [&](std::size_t i) { return tokens_[i].kind < 128 || tokens_[i].text == "::"; };
  std::string sql;
  for (std::size_t i = first; i < end; ++i) {
    const auto column = column_at.find(tokens_[i].start);
    bool needs_space = false;
    if (column == column_at.end()) {
      sql += tokens_[i].text;
    } else {
      if (i > first && !is_symbol(i - 1) && sql.back() != ' ') sql += ' ';
      sql += write(*column->second);
      i += 2 * ((*column->second)["fields"].size() - 1);
      needs_space = i + 1 < end && !is_symbol(i + 1);
    }
    if (i + 1 < end && (needs_space || tokens_[i].has_space_after)) sql += ' ';
  }
  return sql;
}

std::vector<Fragment> Fragment::conjuncts(const Catalog& catalog) const {
  if (root()["boolop"].text() != "AND_EXPR") return {*this};
  std::vector<std::size_t> ends;
  int depth = 0;
  bool is_in_between = false;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const int kind = tokens_[i].kind;
    if (i > 0 && tokens_[i - 1].kind == '.') continue;  // After a dot, a keyword is a name.
    if (kind == '(' || kind == '[' || kind == PG_QUERY__TOKEN__CASE) ++depth;
    if (kind == ')' || kind == ']' || kind == PG_QUERY__TOKEN__END_P) --depth;
    if (depth == 0 && kind == PG_QUERY__TOKEN__BETWEEN) is_in_between = true;
    if (depth == 0 && kind == PG_QUERY__TOKEN__AND && !std::exchange(is_in_between, false)) ends.push_back(i);
  }
  ends.push_back(tokens_.size());
  if (ends.size() != root()["args"].size()) return {*this};
  std::vector<Fragment> parts;
  parts.reserve(ends.size());
  for (std::size_t i = 0; i < ends.size(); ++i)
    parts.emplace_back(sql_between(i == 0 ? 0 : ends[i - 1] + 1, ends[i], nullptr), catalog);
  return parts;
}

NameParts parts_of(const Node& column) {
  NameParts parts;
  for (const Node& field : column["fields"]) parts.emplace_back(field.string());
  return parts;
}

}  // namespace policy
