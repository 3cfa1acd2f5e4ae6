#include "policy/validate/database_encoding.h"

#include <fmt/core.h>

#include "base/text.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

// SQL_ASCII folds each byte on its own.
bool may_be_folded(const base::Character& character, std::string_view encoding) {
  return !is_ascii(character.bytes) && (encoding == "SQL_ASCII" || base::is_capital(character.code));
}

template <class Visit>
void visit_names_beyond_ascii(const Node& node, const Visit& visit) {
  if (node.is("A_Const")) return;
  if (!is_ascii(node.text())) visit(node.text());
  for (const Node& child : node) visit_names_beyond_ascii(child, visit);
}

// A name that was cut has at least 60 bytes left. EUC takes up to half as many bytes again as UTF-8, and EUC_JP has
// one code for two broken bars.
void require_short_names(std::string_view encoding, const ParseTree& tree) {
  const std::size_t limit = encoding.starts_with("EUC") ? 40 : 60;
  visit_names_beyond_ascii(tree.statements(), [&](std::string_view name) {
    if (name.size() < limit && (encoding != "EUC_JP" || name.find("¦") == std::string_view::npos)) return;
    throw Error(Code::invalid_query, fmt::format("The name {} cannot be used in this database's encoding.", name),
                "Use a short alias. An alias list, as in AS t(a, b), renames a view's columns.");
  });
}

// The tree does not say which names had quotes. So put a Z behind each capital, and see where the parser folds it.
void require_quoted_capitals(std::string_view encoding, const ParseTree& tree) {
  std::string marked;
  for (std::string_view rest = tree.sql(); !rest.empty();) {
    const base::Character character = base::take_character(rest);
    marked.append(character.bytes).append(may_be_folded(character, encoding) ? "Z" : "");
  }
  if (marked.size() == tree.sql().size()) return;
  const ParseTree marked_tree(marked, marked.size());
  visit_names_beyond_ascii(marked_tree.statements(), [&](std::string_view rest) {
    while (!rest.empty()) {
      const base::Character character = base::take_character(rest);
      if (!may_be_folded(character, encoding) || !rest.starts_with('z')) continue;
      throw Error(Code::invalid_query,
                  fmt::format("In this database, a name with {} needs double quotes.", character.bytes),
                  "Put it in double quotes, spelled as describe_view shows it.");
    }
  });
}

}  // namespace

void require_same_names_in(std::string_view encoding, const ParseTree& tree) {
  if (encoding == "UTF8") return;
  require_short_names(encoding, tree);
  require_quoted_capitals(encoding, tree);
}

}  // namespace policy
