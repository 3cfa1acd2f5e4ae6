#include "policy/metrics/fragment.h"

#include <fmt/core.h>
#include <pg_query/pg_query.pb-c.h>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/parse/spliced_sql.h"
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

// Without comments. The scanner's ends are wrong for some forms, so a token runs up to the next.
std::shared_ptr<const ParseTree> on_one_line(const std::shared_ptr<const ParseTree>& tree) {
  const std::string& sql = tree->sql();
  const std::vector<Token> tokens = scan_with_comments(sql);
  std::string line;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind == ';') throw not_one_expression("An expression has no semicolon.");
    // With it, one name is three tokens.
    if (tokens[i].kind == PG_QUERY__TOKEN__UESCAPE) throw Error(Code::invalid_argument, "UESCAPE is not allowed here.");
    const std::size_t length = (i + 1 < tokens.size() ? tokens[i + 1].start : sql.size()) - tokens[i].start;
    const std::string text =
        is_comment(tokens[i]) ? "" : base::trimmed(std::string_view(sql).substr(tokens[i].start, length));
    line += text;
    if (text.size() < length && line.back() != ' ') line += ' ';
  }
  line = base::trimmed(line);
  return line == sql ? tree : std::make_shared<const ParseTree>(line, longest_parsable_sql);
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
    : tree_(on_one_line(parse_fragment(text, catalog))),
      bound_(std::make_shared<const BoundStatement>(root())),
      tokens_(scan(tree_->sql())) {
  survey(root(), nullptr);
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

std::string Fragment::sql(const ColumnWriter& write) const {
  const std::string& sql = tree_->sql();
  // A token of one character is that character. A name needs no space beside one, unless it is a keyword's neighbour.
  const auto is_word = [](const Token& token) { return token.kind >= 128 && token.kind != PG_QUERY__TOKEN__TYPECAST; };
  std::vector<Edit> edits;
  for (const Node* column : columns_) {
    const auto first =
        std::ranges::lower_bound(tokens_, static_cast<std::size_t>(column->location()), {}, &Token::start);
    const auto after = first + static_cast<std::ptrdiff_t>(2 * (*column)["fields"].size() - 1);
    const bool is_last = after == tokens_.end();
    const std::string text =
        fmt::format("{}{}{}", is_word(first[-1]) && sql[first->start - 1] != ' ' ? " " : "", write(*column),
                    !is_last && (is_word(*after) || sql[after->start - 1] == ' ') ? " " : "");
    edits.push_back({first->start, is_last ? sql.size() : after->start, {text, first->start}});
  }
  return spliced(sql, std::move(edits), fragment_lead.size()).text();
}

std::vector<Fragment> Fragment::conjuncts(const Catalog& catalog) const {
  if (root()["boolop"].text() != "AND_EXPR") return {*this};
  std::vector<std::string> texts;
  std::size_t start = fragment_lead.size();
  int depth = 0;
  bool is_in_between = false;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const int kind = tokens_[i].kind;
    if (i > 0 && tokens_[i - 1].kind == '.') continue;  // After a dot, a keyword is a name.
    if (kind == '(' || kind == '[' || kind == PG_QUERY__TOKEN__CASE) ++depth;
    if (kind == ')' || kind == ']' || kind == PG_QUERY__TOKEN__END_P) --depth;
    if (depth == 0 && kind == PG_QUERY__TOKEN__BETWEEN) is_in_between = true;
    if (depth != 0 || kind != PG_QUERY__TOKEN__AND || std::exchange(is_in_between, false)) continue;
    texts.push_back(tree_->sql().substr(start, tokens_[i].start - start));
    start = tokens_[i].end;
  }
  texts.push_back(tree_->sql().substr(start));
  if (texts.size() != root()["args"].size()) return {*this};
  std::vector<Fragment> parts;
  parts.reserve(texts.size());
  for (const std::string& text : texts) parts.emplace_back(base::trimmed(text), catalog);
  return parts;
}

}  // namespace policy
