#include "server/admin/relations/policy_settings.h"

#include <span>
#include <vector>

#include "base/text.h"
#include "policy/parse/tokens.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

// Ids from 16384 belong to what was created after initdb. Printing a standard body locks what it reads.
constexpr const char* select_function_bodies = R"(
SELECT n.nspname AS schema, p.proname AS name, coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) AS body
FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
WHERE p.oid >= 16384 AND l.lanname IN ('sql', 'plpgsql') AND EXISTS (SELECT FROM pg_policy))";

struct Token {
  bool is_string;
  std::string text;  // Without quotes. A bare word is in lower case.

  bool is(std::string_view spelling) const { return !is_string && text == spelling; }
};

std::vector<Token> tokens_of(const std::string& sql) {
  std::vector<Token> tokens;
  for (const auto& [kind, start, end] : policy::scan(sql)) {
    const std::string text = sql.substr(start, std::max(start, end) - start);
    const bool is_quoted = text.starts_with('\'') || text.starts_with('"');
    tokens.push_back({text.starts_with('\''), is_quoted ? text.substr(1, text.size() - 2) : base::ascii_lower(text)});
  }
  return tokens;
}

// The key in what follows a value, as in `, true), '')::jsonb ->> 'sub'`. Empty if none is taken.
std::string json_key_in(std::span<const Token> rest) {
  for (std::size_t i = 0; i + 1 < rest.size(); ++i) {
    const Token& token = rest[i];
    if (token.is("->>")) return rest[i + 1].is_string ? rest[i + 1].text : "";
    if (token.is("as")) {
      ++i;  // The name that PostgreSQL prints for a subquery's column.
    } else if (!base::is_any_of(token.text, {")", ",", "::", "", "{}", "true", "false", "text", "json", "jsonb"})) {
      break;
    }
  }
  return "";
}

}  // namespace

SettingFinder::SettingFinder(database::Connection& connection) {
  for (const database::Row& row : database::Transaction(connection, patient).query(select_function_bodies)) {
    functions_.emplace(row.text("name"), Function{row.text("schema"), row.text("body")});
  }
}

const SettingsRead& SettingFinder::read_by(const std::string& sql) {
  // The entry is made first, which ends the search of a function that calls itself.
  const auto [entry, is_new] = known_.try_emplace(sql);
  if (!is_new) return entry->second;
  const std::vector<Token> tokens = tokens_of(sql);
  SettingsRead found;
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i].is_string || !tokens[i + 1].is("(")) continue;
    std::span<const Token> rest = std::span(tokens).subspan(i + 2);
    while (rest.size() > 1 && rest[0].is("(")) rest = rest.subspan(1);
    SettingsRead of_call;
    if (!tokens[i].is("current_setting")) {
      const bool is_qualified = i >= 2 && tokens[i - 1].is(".");
      of_call = read_by_function({is_qualified ? tokens[i - 2].text : "", tokens[i].text});
    } else if (rest[0].is_string && base::contains(rest[0].text, '.')) {
      of_call.try_emplace(base::ascii_lower(rest[0].text));
      rest = rest.subspan(1);
    }
    const std::string key = json_key_in(rest);
    for (auto& [setting, keys] : of_call) {
      if (keys.empty() && !key.empty()) keys.insert(key);
      found[setting].merge(keys);
    }
  }
  entry->second = std::move(found);
  return entry->second;
}

SettingsRead SettingFinder::read_by_function(const policy::Name& name) {
  SettingsRead found;
  const auto [first, last] = functions_.equal_range(name.name);
  for (auto overload = first; overload != last; ++overload) {
    if (!name.schema.empty() && name.schema != overload->second.schema) continue;
    for (const auto& [setting, keys] : read_by(overload->second.body)) found[setting].insert(keys.begin(), keys.end());
    if (!found.empty()) base::add_once(readers_, {overload->second.schema, name.name});
  }
  return found;
}

}  // namespace admin
