#include "server/admin/init/draft.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/word_list.h"
#include "server/admin/init/draft_joins.h"
#include "server/admin/init/draft_tenant.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

constexpr const char* head =
    R"(# Drafted by `mcp-readonly-sql init`. Remove what the model should not see, and describe the rest.
# Then run `mcp-readonly-sql grants` for the role's SQL, and `mcp-readonly-sql check` to prove the set-up.
version: 1

# The model reads this first.
# description: What this database is about, and the rules that a newcomer would get wrong.

connection:
  url_env: DATABASE_URL  # the variable that holds the connection string

limits:
  # 64 KiB fits in a model's context. Clients cut a larger result, or it crowds out the conversation.
  response_size_limit_bytes: 65536

# Without this, the audit trail goes only to stderr.
# audit: {file: audit.jsonl}
)";

// Not partitions, and not what an extension brought.
constexpr const char* select_listed = R"(
SELECT c.oid AS id, c.relkind IN ('v', 'm') AS is_view, has_any_column_privilege(c.oid, 'SELECT') AS is_readable
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = ANY ($1::name[]) AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY n.nspname, c.relname)";

std::string scalar(const std::string& text) {
  static const base::WordList other_meanings("null true false yes no on off y n");
  const std::string lower = base::ascii_lower(text);
  const bool is_plain = !text.empty() && lower[0] >= 'a' && lower[0] <= 'z' && !other_meanings.contains(lower) &&
                        lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
  if (is_plain) return text;
  std::string quoted;  // A JSON string is a YAML one.
  base::append_json_string(quoted, text);
  return quoted;
}

std::string list(Names texts) {
  for (std::string& text : texts) text = scalar(text);
  return '[' + base::join(texts) + ']';
}

bool suggests_a_secret(const std::string& column) {
  const std::string name = '_' + base::ascii_lower(column) + '_';
  static const base::WordList parts(
      "password passwd passphrase _pwd_ secret _token_ api_key apikey private_key credential _salt_ _hash_ card_number "
      "cardnumber credit_card _cvv_ _cvc_ _ssn_ social_security _iban_ _pin_ _otp_ contraseña");
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

std::string entry_of(const Relation& relation, const std::vector<DraftJoin>& joins) {
  std::string yaml = fmt::format("\n  - name: {}\n", scalar(relation.sql_name()));
  yaml += relation.comment.empty() ? "    # description: What it holds.\n"
                                   : fmt::format("    description: {}\n", scalar(relation.comment));
  const Names key = readable_key(relation);
  yaml += key.empty() ? "    # key: [the columns that make a row unique]; with it, wrong sums get a warning\n"
                      : fmt::format("    grain: {}\n    key: {}\n",
                                    scalar("One row per " + base::join(key, " and ") + '.'), list(key));
  std::string columns;
  for (const Column& column : relation.columns) {
    if (!column.readable) continue;
    if (suggests_a_secret(column.name)) {
      yaml += fmt::format(
          "    # {} may be a secret. To hide it, list a view that leaves it out, or grant only the other columns.\n",
          scalar(column.name));
    }
    Names notes;
    if (!column.comment.empty()) notes.push_back("description: " + scalar(column.comment));
    if (!column.values.empty()) notes.push_back("values: " + list(column.values));
    if (!notes.empty()) columns += fmt::format("      {}: {{{}}}\n", scalar(column.name), base::join(notes));
  }
  if (!columns.empty()) yaml += "    columns:\n" + columns;
  if (!joins.empty()) yaml += "    joins:\n";
  for (const DraftJoin& join : joins) {
    yaml +=
        fmt::format("      - {{columns: {}, references: {}}}\n", list(join.columns), scalar(join.target->sql_name()));
  }
  return yaml;
}

std::string tenant_section(const DraftTenant& tenant) {
  if (tenant.settings.size() != 1) {
    std::string yaml = "\n# If row-level security keeps tenants apart, name the setting that its policies read.\n";
    if (!tenant.settings.empty()) yaml += fmt::format("# They read several: {}\n", list(tenant.settings));
    return yaml + "# tenant: {setting: app.tenant_id, env: TENANT_ID}\n";
  }
  std::string yaml = "\n# The tables' policies read this setting, so no query runs without a value for it.\n";
  yaml += fmt::format("tenant:\n  setting: {}\n", scalar(tenant.settings[0]));
  if (!tenant.json_key.empty()) yaml += fmt::format("  json_key: {}\n", scalar(tenant.json_key));
  if (!tenant.other_keys.empty()) {
    yaml += fmt::format("  # Only the key under json_key gets a value. Policies that read {} will find NULL.\n",
                        list(tenant.other_keys));
  }
  return yaml + "  env: TENANT_ID\n";
}

// As it is stored or, failing that, as it is spelled in SQL.
Names stored_names(database::Transaction& transaction, const Names& schemas) {
  Names existing;
  for (const database::Row& row : transaction.query("SELECT nspname FROM pg_namespace")) {
    existing.push_back(row.text("nspname"));
  }
  Names stored;
  for (const std::string& schema : schemas) {
    stored.push_back(base::contains(existing, schema) ? schema
                                                      : policy::parse_name(schema).value_or(policy::Name()).name);
    if (base::contains(existing, stored.back())) continue;
    const std::string meant = base::nearest(schema, existing);
    throw std::runtime_error(
        fmt::format("there is no schema {}{}", schema, meant.empty() ? "" : "; did you mean " + meant + "?"));
  }
  return stored;
}

}  // namespace

std::string draft_catalog(database::Connection& connection, const std::vector<std::string>& schemas, bool with_tables,
                          const Progress& progress) {
  std::vector<Id> ids;
  std::size_t unreadable = 0;
  {
    database::Transaction transaction(connection, patient);
    for (const database::Row& row :
         transaction.query(select_listed, {database::array_of(stored_names(transaction, schemas))})) {
      if (!row.flag("is_view") && !with_tables) continue;
      if (row.flag("is_readable")) {
        ids.push_back(row.id("id"));
      } else {
        ++unreadable;
      }
    }
  }
  if (ids.empty()) {
    if (unreadable > 0) throw std::runtime_error("this role can read nothing there; connect as one that can");
    throw std::runtime_error(with_tables ? "there are no views or tables there"
                                         : "there are no views there; add --tables to list tables");
  }
  const Relations relations = read_relations(connection, ids, progress);
  const JoinFinder finder(relations, ids);
  std::string yaml = head + tenant_section(find_tenant(connection, relations)) +
                     "\n# Nothing else can be queried, whatever the role may read.\n";
  if (unreadable > 0) yaml += fmt::format("# Left out: {} that the role which drafted this cannot read.\n", unreadable);
  yaml += "views:";
  for (const Id& id : ids) yaml += entry_of(relations.by_id.at(id), finder.joins_of(relations.by_id.at(id)));
  return yaml;
}

}  // namespace admin
