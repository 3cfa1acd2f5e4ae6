#include "tests/generator/statement_mutator.h"

#include <sstream>

#include "base/text.h"
#include "policy/builtins/allowlists.h"

namespace test {
namespace {

using policy::Node;

constexpr std::size_t max_sql_bytes = 8192;

// Without psql's commands and the data of COPY.
std::string sql_in(const std::string& script) {
  std::string sql;
  bool is_data = false;
  std::istringstream lines(script);
  for (std::string line; std::getline(lines, line);) {
    const std::string lower = base::ascii_lower(line);
    if (line.starts_with('\\')) {
      sql += ";\n";
    } else if (!is_data) {
      sql += line + '\n';
    }
    is_data = is_data ? line != "\\." : lower.starts_with("copy ") && lower.find("from stdin") != std::string::npos;
  }
  return sql;
}

bool is_select(const std::string& sql) {
  try {
    return policy::ParseTree(sql, max_sql_bytes).statements().at(0)["stmt"].is("SelectStmt");
  } catch (const base::Error&) {
    return false;
  }
}

// Past the parenthesis that closes the first one from `at`.
Tokens::iterator end_of_parentheses(Tokens::iterator at, Tokens::iterator end) {
  for (int level = 0; at != end; ++at) {
    if (*at == "(") ++level;
    if (*at == ")" && --level <= 0) return at + 1;
  }
  return end;
}

}  // namespace

std::vector<std::string> selects_in(const std::string& script) {
  std::vector<std::string> selects;
  Tokens query;
  for (const std::string& token : tokens_of(sql_in(script))) {
    if (token == ";") {
      if (std::string sql = text_of(query); !sql.empty() && is_select(sql)) selects.push_back(std::move(sql));
      query.clear();
    } else if (!query.empty() || base::is_any_of(base::ascii_lower(token), {"select", "with", "values"})) {
      query.push_back(token);
    }
  }
  return selects;
}

void StatementMutator::Names::collect(const Node& node) {
  if (node.is("RangeVar")) relations.push_back(&node);
  if (node.is("RangeVar") && !node["alias"]) ranges.emplace(node["relname"].text());
  if (node.key() == "aliasname") ranges.emplace(node.text());
  if (node.key() == "ctename") ctes.emplace(node.text());
  if (node.is("FuncCall")) functions.emplace(node["funcname"].last_name());
  if (node.is("ColumnRef")) used_columns.emplace(node["fields"].last_name());
  if (node.is("ResTarget") && node["name"]) defined_columns.emplace(node["name"].text());
  if (node.key() == "colname") defined_columns.emplace(node.text());
  for (const Node& child : node) {
    if (node.key().ends_with("colnames")) defined_columns.emplace(child.string());
    if (node.key() == "usingClause") used_columns.emplace(child.string());
    collect(child);
  }
}

std::string StatementMutator::next() {
  const policy::ParseTree tree(any_of(selects_), max_sql_bytes);
  Names names;
  names.collect(tree.statements());
  const std::map<std::string, std::string> renamed = new_names(names);
  const auto rename = [&](const std::string& name) {
    const auto found = renamed.find(base::ascii_lower(name));
    return found == renamed.end() ? name : found->second;
  };
  Tokens tokens = tokens_of(with_listed_views(tree.sql(), names));
  std::ranges::transform(tokens, tokens.begin(), rename);
  std::vector<std::string> ranges(names.ranges.size());
  std::ranges::transform(names.ranges, ranges.begin(), rename);
  for (std::size_t edits = below(3); edits > 0 && !tokens.empty(); --edits) edit(tokens, ranges);
  return text_of(tokens);
}

// A relation's old name stays as its alias.
std::string StatementMutator::with_listed_views(std::string sql, const Names& names) {
  std::vector<const Node*> last_first = names.relations;
  std::ranges::sort(last_first, std::greater(), &Node::location);
  for (const Node* relation : last_first) {
    const std::string name((*relation)["relname"].text());
    if (names.ctes.contains(name)) continue;
    const auto start = static_cast<std::size_t>(relation->location());
    const std::size_t end = std::min(sql.find_first_of(" ,)", start), sql.size());
    const auto view = any_of<std::string>({"notes", "notes", "notes", "agent.notes", "items", "words"});
    sql.replace(start, end - start, (*relation)["alias"] ? view : view + " " + name);
  }
  return sql;
}

std::map<std::string, std::string> StatementMutator::new_names(const Names& names) {
  std::map<std::string, std::string> renamed;
  for (const std::set<std::string>* defined : {&names.ranges, &names.defined_columns}) {
    for (const std::string& name : *defined) renamed[name] = one_in(2) ? forbidden_name() : name;
  }
  for (const std::string& name : names.functions) {
    const bool is_allowed = policy::builtin_functions().contains(name);
    renamed[name] =
        is_allowed ? name : any_of<std::string>({"concat", "concat", "coalesce", "text", "count", "unnest"});
  }
  if (names.relations.empty()) return renamed;
  for (const std::string& name : names.used_columns) {
    renamed.try_emplace(name, any_of<std::string>({"a", "a", "a", "position", "position", "name", "text", "date"}));
  }
  return renamed;
}

void StatementMutator::edit(Tokens& tokens, const std::vector<std::string>& ranges) {
  const auto any_in = [&](Tokens& some) { return some.begin() + static_cast<std::ptrdiff_t>(below(some.size())); };
  const auto at = any_in(tokens);
  const std::string range = ranges.empty() ? forbidden_name() : any_of(ranges);
  const std::string field = one_in(2) ? range : forbidden_name();
  switch (below(8)) {
    case 0:
      tokens.erase(at);
      break;
    case 1:
      std::iter_swap(at, any_in(tokens));
      break;
    case 2:
      *at = one_in(2) ? forbidden_name() : range + "." + field;
      break;
    case 3:
      *at += "." + field;
      break;
    case 4: {
      Tokens other = tokens_of(any_of(selects_));
      const auto first = any_in(other);
      tokens.insert(at, first, end_of_parentheses(first, other.end()));
      break;
    }
    case 5:  // A call around the next call.
      if (const auto open = std::find(at + 1, tokens.end(), "("); open != tokens.end()) {
        *(end_of_parentheses(open, tokens.end()) - 1) += ")";
        (open - 1)->insert(0, any_of<std::string>({"text(", "int4(", "coalesce(", "unnest("}));
      }
      break;
    default:  // One more target, which leaves the rest valid.
      const auto is_keyword = [](const std::string& token) { return base::ascii_lower(token) == "select"; };
      if (const auto select = std::find_if(one_in(2) ? at : tokens.begin(), tokens.end(), is_keyword);
          select != tokens.end()) {
        *select += " " + (one_in(4) ? "(" + range + ")" : range) + "." + field + ",";
      }
  }
}

std::string StatementMutator::forbidden_name() {
  return any_of<std::string>({"pg_typeof", "pg_column_size", "current_setting", "ts_stat", "record_out", "pg_sleep"});
}

}  // namespace test
