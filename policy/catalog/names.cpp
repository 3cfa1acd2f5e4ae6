#include "policy/catalog/names.h"

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"

namespace policy {
namespace {

using base::WordList;

constexpr std::size_t longest_identifier = 63;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || c == '_' || is_digit(c); }
bool may_be_unquoted(char c) {
  return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z') || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

// Takes one identifier off the front of `rest`; empty when there is none.
std::string take_identifier(std::string_view& rest) {
  if (!rest.starts_with('"')) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, may_be_unquoted) - rest.begin());
    if (length == 0 || is_digit(rest[0]) || rest[0] == '$') return {};
    std::string identifier = base::ascii_lower(rest.substr(0, length));
    rest.remove_prefix(length);
    return identifier;
  }
  std::string identifier;
  while (true) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return {};
    identifier += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (!rest.starts_with('"')) return identifier;
    identifier += '"';
  }
}

// Every word that some supported release keeps from being a bare column, table or function name.
bool is_keyword(std::string_view word) {
  static const WordList keywords(R"(
    all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast
    char character check coalesce collate collation column concurrently constraint create cross current_catalog
    current_date current_role current_schema current_time current_timestamp current_user dec decimal default deferrable
    desc distinct do else end except exists extract false fetch float for foreign freeze from full grant greatest group
    grouping having ilike in initially inner inout int integer intersect interval into is isnull join json json_array
    json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize json_table json_value
    lateral leading least left like limit localtime localtimestamp merge_action national natural nchar none normalize
    not notnull null nullif numeric offset on only or order out outer overlaps overlay placing position precision
    primary real references returning right row select session_user setof similar smallint some substring symmetric
    system_user table tablesample then time timestamp to trailing treat trim true union unique user using values varchar
    variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces
    xmlparse xmlpi xmlroot xmlserialize xmltable)");
  return keywords.contains(word);
}

}  // namespace

std::optional<Name> parse_name(std::string_view spelling) {
  Name parsed{.name = take_identifier(spelling)};
  if (!parsed.name.empty() && spelling.starts_with('.')) {
    spelling.remove_prefix(1);
    parsed.schema = std::move(parsed.name);
    parsed.name = take_identifier(spelling);
  }
  const std::size_t longest = std::max(base::count_characters(parsed.schema), base::count_characters(parsed.name));
  if (parsed.name.empty() || !spelling.empty() || longest > longest_identifier) return std::nullopt;
  return parsed;
}

std::string quote_identifier(std::string_view identifier) {
  if (!identifier.empty() && !is_digit(identifier[0]) && std::ranges::all_of(identifier, is_lower_or_digit) &&
      !is_keyword(identifier)) {
    return std::string(identifier);
  }
  std::string quoted = "\"";
  for (const char c : identifier) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string quote_name(const Name& name) {
  return (name.schema.empty() ? "" : quote_identifier(name.schema) + '.') + quote_identifier(name.name);
}

std::string quote_literal(std::string_view text) {
  std::string quoted = text.find('\\') == std::string_view::npos ? "'" : "E'";
  for (const char c : text) quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return quoted + '\'';
}

}  // namespace policy
