#include "policy/lineage/function_bodies.h"

#include <fmt/format.h>

#include <cctype>
#include <utility>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/lineage/tenant_filter.h"
#include "policy/parse/expressions.h"
#include "policy/parse/tokens.h"

namespace policy {
namespace {

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0; }

bool has_word(std::string_view text, std::string_view word) {
  const auto goes_on = [&](std::size_t at) { return at < text.size() && is_in_word(text[at]); };
  for (std::size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const bool may_be_cut = word.size() >= 60;  // PostgreSQL keeps 63 bytes of a name, in whole characters.
    if (!goes_on(at - 1) && (may_be_cut || !goes_on(at + word.size()))) return true;
  }
  return false;
}

// Words, and each other character but white space and quotes.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
    const std::string_view token = text.substr(0, std::max<std::size_t>(length, 1));
    if (token.find_first_of(" \t\r\n\"") != 0) tokens.push_back(token);
    text.remove_prefix(token.size());
  }
  return tokens;
}

// Empty if it is in a language that SQL's scanner cannot read.
std::string without_comments(const std::string& text) {
  std::string code;
  for (const Token& token : scan(text)) code.append(text, token.start, token.end - token.start).push_back(' ');
  return code;
}

bool has_call(std::string_view code, const Name& function) {
  const std::string name = base::ascii_lower(function.name);
  if (!has_word(code, name)) return false;
  const std::vector<std::string_view> tokens = tokens_of(code);
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const bool has_other_schema = i >= 2 && tokens[i - 1] == "." && tokens[i - 2] != base::ascii_lower(function.schema);
    if (tokens[i] == name && tokens[i + 1] == "(" && !has_other_schema) return true;
  }
  return false;
}

std::string call_of(Oid function) { return fmt::format(":funcid {} ", function); }

bool cannot_decide_rows(std::string_view setting) {
  return !setting.empty() && !base::contains(setting, '.') &&
         !base::is_any_of(base::ascii_lower(setting), {"role", "session_authorization", "search_path"});
}

bool text_changes_settings(std::string_view text) {
  const std::vector<std::string_view> tokens = tokens_of(text);
  const auto at = [&](std::size_t i) { return i < tokens.size() ? tokens[i] : ""; };
  bool is_update = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool names_another =
        at(i + 2) == "'" && cannot_decide_rows(at(i + 3)) && at(i + 4) == "'" && at(i + 5) == ",";
    if (tokens[i] == "set_config" && !names_another) return true;
    const bool sets_a_column = is_update && tokens[i] == "set" && at(i + 2) == "=";
    if (base::is_any_of(tokens[i], {"update", ";", "then", "else", "begin", "loop"})) is_update = tokens[i] == "update";
    const bool names_the_role =
        base::is_any_of(at(i + 1), {"authorization", "session_authorization", "role"}) && !sets_a_column;
    const bool names_a_custom_one = at(i + 2) == "." && is_in_word(at(i + 1)[0]);
    if (base::is_any_of(tokens[i], {"set", "reset", "local", "session"}) && (names_the_role || names_a_custom_one))
      return true;
  }
  return false;
}

bool tree_changes_settings(const std::string& tree) {
  return tree.find(call_of(set_config_id)) != std::string::npos &&
         read_node_tree(tree).contains([](const StoredNode& node) {
           return node["funcid"].number() == set_config_id && !cannot_decide_rows(node["args"].children.at(0).bytes());
         });
}

bool text_is_about_the_role(std::string_view text) {
  return std::ranges::any_of(
      std::array{"current_user", "current_role", "session_user", "pg_has_role", "return user", "select user", "= user"},
      [&](const char* word) { return has_word(text, word); });
}

bool is_about_the_role(const StoredNode& node) {
  constexpr std::int64_t first_about_roles = 9;  // Of SQLValueFunctionOp.
  return (node.kind == "SQLVALUEFUNCTION" && node["op"].number() >= first_about_roles) ||
         base::contains(has_role_ids, node["funcid"].number());
}

}  // namespace

// A mention is enough for doubt. Trust takes a call, outside any comment: Supabase's auth.email() is not a column
// `email`.
FunctionBodies::FunctionBodies(const StoredSchema& schema) : schema_(schema) {
  const std::string setting = base::ascii_lower(schema.tenant_setting);
  std::map<Oid, std::string> code;
  for (const auto& [id, function] : schema.functions) {
    const std::string& text = texts_[id] = base::ascii_lower(function.body);
    const auto is_called = [&](Oid builtin) { return text.find(call_of(builtin)) != std::string::npos; };
    const bool reads_setting =
        function.has_standard_body
            ? std::ranges::any_of(current_setting_ids, is_called) ||
                  read_node_tree(function.body).contains(is_about_the_role)
            : has_word(text, "current_setting") || has_word(text, "show") || text_is_about_the_role(text);
    if (reads_setting) setting_readers_.insert(id);
    if (setting.empty()) continue;
    if (function.has_standard_body ? text.find(as_stored_bytes(schema.tenant_setting)) != std::string::npos
                                   : has_word(code[id] = without_comments(text), setting)) {
      tenant_readers_.insert(id);
    }
  }
  add_callers(setting_readers_, [&](Oid caller, const Name& function) { return mentions(caller, function.name); });
  add_callers(tenant_readers_, [&](Oid caller, const Name& function) { return has_call(code[caller], function); });
}

void FunctionBodies::add_callers(std::set<Oid>& functions,
                                 const std::function<bool(Oid, const Name&)>& text_calls) const {
  for (std::size_t known = 0; std::exchange(known, functions.size()) != functions.size();) {
    for (const auto& body : texts_) {
      const auto is_called = [&](Oid other) {
        return schema_.functions.at(body.first).has_standard_body
                   ? body.second.find(call_of(other)) != std::string::npos
                   : text_calls(body.first, schema_.functions.at(other).name);
      };
      if (!functions.contains(body.first) && std::ranges::any_of(functions, is_called)) functions.insert(body.first);
    }
  }
}

std::vector<Name> FunctionBodies::tenant_readers() const {
  std::vector<Name> names;
  names.reserve(tenant_readers_.size());
  for (const Oid id : tenant_readers_) names.push_back(schema_.functions.at(id).name);
  return names;
}

bool FunctionBodies::reads_tenant_as_json() const {
  return std::ranges::any_of(tenant_readers_, [&](Oid id) {
    const auto is_cast_to = [&](Oid type) { return mentions(id, fmt::format("resulttype {}", type)); };
    return mentions(id, "json") || mentions(id, "jsonb") || std::ranges::any_of(json_type_ids, is_cast_to);
  });
}

std::optional<std::string> FunctionBodies::column_kept_to_tenant(Oid function, const StoredRelation& relation) const {
  if (!reads_tenant(function)) return std::nullopt;
  try {
    const ParseTree tree(schema_.functions.at(function).body, longest_parsable_sql);
    const Node& select = tree.statements().at(0)["stmt"];
    int relations = 0;
    for_each_node(tree.statements(), [&](const Node& node) { relations += node.is("RangeVar") ? 1 : 0; });
    if (relations != 1 || select["fromClause"].size() != 1 ||
        select["fromClause"].at(0)["relname"].text() != relation.name.name)
      return std::nullopt;
    const TenantFilter filter{schema_.tenant_setting, tenant_readers()};
    for (const Node* part : conjuncts(select["whereClause"])) {
      // A second name may be a parameter's, as in coalesce(wanted, <the tenant>).
      int names = 0;
      const auto may_be_a_parameter = [&](const Node& node) {
        return node.is("ParamRef") || (node.is("ColumnRef") && ++names > 1) ||
               (node["fields"].size() > 1 && node["fields"].at(0).string() == schema_.functions.at(function).name.name);
      };
      if (has_node(*part, may_be_a_parameter)) continue;
      std::optional<std::string> column = filter.column_equated_by(*part);
      if (column && std::ranges::count(relation.columns, *column, &StoredColumn::name) > 0) return column;
    }
    return std::nullopt;
  } catch (const base::Error&) {
    return std::nullopt;  // It is not SQL.
  }
}

bool FunctionBodies::reads_tenant(const StoredNode& node) const {
  const std::string& setting = schema_.tenant_setting;
  if (setting.empty()) return false;
  if (node.kind == "CONST") return base::ascii_lower(node.bytes()) == base::ascii_lower(setting);
  if (node.kind != "FUNCEXPR") return false;
  // A helper may be given only the end of the setting's name.
  const auto is_its_end = [&](const StoredNode& argument) { return setting.ends_with('.' + argument.bytes()); };
  return reads_tenant(node["funcid"].number()) ||
         (setting_readers_.contains(node["funcid"].number()) && std::ranges::any_of(node["args"].children, is_its_end));
}

bool FunctionBodies::reads_setting(const StoredNode& node) const {
  const Oid called = node["funcid"].number();
  return base::contains(current_setting_ids, called) || setting_readers_.contains(called) || is_about_the_role(node);
}

bool FunctionBodies::any_changes_settings() const {
  const auto relation_does = [](const auto& each) {
    return tree_changes_settings(each.second.definition) ||
           std::ranges::any_of(each.second.policies, tree_changes_settings, &StoredPolicy::condition);
  };
  const auto function_does = [this](const auto& each) {
    const StoredFunction& function = each.second;
    return function.has_custom_setting || (function.has_standard_body ? tree_changes_settings(function.body)
                                                                      : text_changes_settings(texts_.at(each.first)));
  };
  return std::ranges::any_of(schema_.relations, relation_does) || std::ranges::any_of(schema_.functions, function_does);
}

bool FunctionBodies::any_reads_role() const {
  const auto tree_does = [](const std::string& tree) {
    const auto is_called = [&](Oid id) { return tree.find(call_of(id)) != std::string::npos; };
    return std::ranges::any_of(has_role_ids, is_called) ||
           (tree.find("{SQLVALUEFUNCTION ") != std::string::npos && read_node_tree(tree).contains(is_about_the_role));
  };
  const auto relation_does = [&](const auto& each) {
    return tree_does(each.second.definition) ||
           std::ranges::any_of(each.second.policies, tree_does, &StoredPolicy::condition);
  };
  const auto function_does = [&](const auto& each) {
    return each.second.has_standard_body ? tree_does(each.second.body) : text_is_about_the_role(texts_.at(each.first));
  };
  return std::ranges::any_of(schema_.relations, relation_does) || std::ranges::any_of(schema_.functions, function_does);
}

bool FunctionBodies::any_steers_planner() const {
  const auto is_set_in_a_body = [this](const char* step) { return any_has(std::string("enable_") + step); };
  return std::ranges::any_of(schema_.functions, [](const auto& each) { return each.second.has_planner_switch; }) ||
         std::ranges::any_of(std::array{"seqscan", "sort", "indexscan", "indexonlyscan"}, is_set_in_a_body);
}

bool FunctionBodies::any_has(const std::string& constant) const {
  return std::ranges::any_of(texts_, [&](const auto& body) {
    return has_word(body.second, base::ascii_lower(constant)) ||
           body.second.find(as_stored_bytes(constant)) != std::string::npos;
  });
}

bool FunctionBodies::mentions(Oid function, const std::string& name) const {
  return has_word(texts_.at(function), base::ascii_lower(name));
}

bool FunctionBodies::has_escaped_name(Oid function) const {
  return texts_.at(function).find("u&\"") != std::string::npos;
}

bool FunctionBodies::mentions_any(Oid function, bool (*is_wanted)(std::string_view)) const {
  return std::ranges::any_of(tokens_of(texts_.at(function)), is_wanted);
}

bool FunctionBodies::takes_whole_rows(Oid function, const StoredRelation& relation) const {
  const std::string_view text = texts_.at(function);
  static const base::WordList clauses(
      "cross except fetch for full group having inner intersect into join left limit loop natural offset on order "
      "right "
      "tablesample union using where window");
  const std::vector<std::string_view> tokens = tokens_of(text);
  const auto at = [&](std::size_t i) { return i < tokens.size() ? tokens[i] : ""; };
  // Any star, but that of count(*), of a product, or of a plain comment.
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view next = at(i + 1);
    const bool starts_operand = !next.empty() && (is_in_word(next[0]) || base::is_any_of(next, {"(", "$"})) &&
                                !base::is_any_of(next, {"from", "into"});
    const bool is_harmless = starts_operand || (next == "'" && !base::is_any_of(at(i - 1), {"select", ",", "'"})) ||
                             (at(i - 1) == "(" && next == ")") || (next == "/" && at(i + 2) != "*");
    if (tokens[i] == "*" && (at(i - 1) == "." || !is_harmless)) return true;
  }
  std::set<std::string_view> names;
  std::set<std::size_t> declarations;
  const std::string name = base::ascii_lower(relation.name.name);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != name) continue;
    names.insert(tokens[i]);
    if (base::is_any_of(at(i - (at(i - 1) == "." ? 3 : 1)), {"from", "join", "only"})) declarations.insert(i);
    const std::size_t alias = i + (at(i + 1) == "as" ? 2 : 1);
    if (base::is_any_of(at(alias), {"/", "-", "*"})) return true;  // An alias may follow a comment or a star.
    const bool is_keyword = clauses.contains(at(alias)) && at(alias).data()[-1] != '"';
    if (at(alias).empty() || !is_in_word(at(alias)[0]) || is_keyword) continue;
    if (at(alias + 1) == "(") return true;  // Its columns get other names.
    names.insert(at(alias));
    declarations.insert(alias);
  }
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    // x.f is a call on the whole row unless f is a column.
    const auto is_next = [&](const StoredColumn& column) { return base::ascii_lower(column.name) == at(i + 2); };
    const bool names_a_column = at(i + 1) == "." && std::ranges::any_of(relation.columns, is_next);
    if (names.contains(tokens[i]) && !names_a_column && !declarations.contains(i)) return true;
    // A join in parentheses may have an alias of its own.
    const bool opens_item = base::is_any_of(tokens[i], {"from", "join"}) && at(i + 1) == "(";
    if (opens_item && !base::is_any_of(at(i + 2), {"select", "with", "values"}) && has_word(text, "join")) return true;
  }
  // A name that is no single word cannot be followed.
  return names.empty() || has_word(text, "table") || has_word(text, "tableoid") || has_word(text, "rowtype") ||
         has_word(text, "record");
}

}  // namespace policy
