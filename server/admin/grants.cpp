#include "server/admin/grants.h"

#include <fmt/core.h>

#include "policy/text.h"
#include "server/admin/needs.h"
#include "server/admin/session.h"
#include "server/database/schema_cache.h"

namespace admin {
namespace {

using policy::quote_identifier;

// Of the functions that are called or allowed, those that PUBLIC cannot run.
constexpr const char* select_restricted_functions = R"(
SELECT p.oid::regprocedure FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
WHERE p.proacl IS NOT NULL AND NOT has_function_privilege('public', p.oid, 'EXECUTE')
  AND ((n.nspname, p.proname) IN (SELECT * FROM unnest($1::name[], $2::name[])) OR p.oid::regprocedure::text = ANY ($3::text[]))
ORDER BY p.oid::regprocedure::text)";

std::string create_role(const std::string& name) {
  const std::string body = fmt::format(
      "BEGIN\n  IF NOT EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname = {}) THEN CREATE ROLE {}; END IF;\nEND",
      policy::quote_literal(name), quote_identifier(name));
  std::string tag = "$role$";
  while (body.find(tag) != std::string::npos) tag.insert(1, "_");
  return fmt::format("DO {0}{1}{0};\n", tag, body);
}

// Those of the views, of their columns' own types and of what is allowed.
std::set<std::string> schemas_of(database::Transaction& transaction, const policy::Catalog& catalog) {
  std::set<std::string> schemas;
  std::vector<const policy::View*> views;
  for (const policy::View& view : catalog.views) {
    views.push_back(&view);
    schemas.insert(view.id.schema);
  }
  const policy::Schema schema = database::SchemaCache(catalog).schema_of(transaction, views);
  for (const auto& [view, facts] : schema.views) {
    for (const policy::ColumnFacts& column : facts->columns) {
      for (const policy::Extension& extension : column.extensions) schemas.insert(extension.schema);
    }
  }
  for (const auto* allowed : {&catalog.allow.functions, &catalog.allow.types, &catalog.allow.operators}) {
    for (const policy::Name& name : *allowed) schemas.insert(name.schema);
  }
  schemas.erase("pg_catalog");
  return schemas;
}

}  // namespace

std::string set_statement_timeout(const policy::Catalog& catalog, const std::string& role) {
  return fmt::format("ALTER ROLE {} SET statement_timeout = '{}ms';", role, catalog.limits.query_timeout.count());
}

std::string set_idle_timeout(const policy::Catalog& catalog, const std::string& role) {
  return fmt::format("ALTER ROLE {} SET idle_in_transaction_session_timeout = '{}ms';", role,
                     catalog.limits.query_timeout.count() + 5000);
}

std::string grants_for(database::Connection& connection, const policy::Catalog& catalog, const std::string& role_name) {
  const Relations relations = read_relations(connection, catalog);
  for (const policy::View& view : catalog.views) {
    if (relations.find(view) == nullptr)
      throw std::runtime_error(view.name + " is in the catalog, but not in this database");
  }
  const Needs needs = needs_of(relations, listed_in(catalog, relations));
  database::Transaction transaction(connection, patient);
  const std::string role = quote_identifier(role_name);
  constexpr std::size_t servers = 5;

  std::string sql =
      "-- The role for mcp-readonly-sql. Apply this as an administrator; applying it again does no harm.\n"
      "-- It sets no password: use psql's \\password. It only adds, so run `check` for what else the role can do.\n"
      "BEGIN;\n\n" +
      create_role(role_name);
  sql += fmt::format("ALTER ROLE {} LOGIN CONNECTION LIMIT {};  -- the pools of {} servers\n", role,
                     servers * catalog.connection.pool_size, servers);
  sql += fmt::format("ALTER ROLE {} SET default_transaction_read_only = on;\n{}\n{}\n\n", role,
                     set_statement_timeout(catalog, role), set_idle_timeout(catalog, role));
  sql += fmt::format("GRANT CONNECT ON DATABASE {} TO {};\n",
                     quote_identifier(transaction.query("SELECT current_database()").at(0)[0]), role);
  for (const std::string& schema : schemas_of(transaction, catalog))
    sql += fmt::format("GRANT USAGE ON SCHEMA {} TO {};\n", quote_identifier(schema), role);
  for (const policy::View& view : catalog.views) sql += fmt::format("GRANT SELECT ON {} TO {};\n", view.name, role);

  if (!needs.columns.empty())
    sql += "\n-- What security_invoker views and row-level security policies read with the role's own rights.\n";
  for (const auto& [id, columns] : needs.columns) sql += grant_columns(relations.by_id.at(id), columns, role) + '\n';
  database::Parameters functions = database::name_arrays(catalog.allow.functions);
  functions.emplace_back(database::array_of({needs.functions.begin(), needs.functions.end()}));
  for (const database::Row& row : transaction.query(select_restricted_functions, functions)) {
    sql += fmt::format("GRANT EXECUTE ON FUNCTION {} TO {};\n", row[0], role);
  }
  return sql + "\nCOMMIT;\n";
}

}  // namespace admin
