#include "server/admin/grants/grants.h"

#include <fmt/core.h>

#include <cstring>

#include "base/text.h"
#include "embedded/sql_action_ledger_sql.h"
#include "server/admin/relations/action_needs.h"
#include "server/admin/relations/connection.h"
#include "server/admin/relations/needs.h"
#include "server/database/inspect/fact_cache.h"

namespace admin {
namespace {

using policy::quote_identifier;

// Of the functions that are called or allowed, those that PUBLIC cannot run.
constexpr const char* select_restricted_functions = R"(
SELECT p.oid::regprocedure AS signature FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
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
  const policy::DatabaseFacts known = database::FactCache(catalog).facts_for(transaction, views);
  for (const auto& [view, facts] : known.views) {
    for (const policy::ColumnFacts& column : facts->columns) {
      for (const policy::Extension& extension : column.extensions) schemas.insert(extension.schema);
      for (const policy::Name& type : column.own_types) schemas.insert(type.schema);
    }
  }
  for (const auto* allowed : {&catalog.allow.functions, &catalog.allow.types, &catalog.allow.operators}) {
    for (const policy::Name& name : *allowed) schemas.insert(name.schema);
  }
  schemas.erase("pg_catalog");
  return schemas;
}

// A login role with timeouts, which can read just this catalog.
std::string reading_role(database::Connection& connection, const policy::Catalog& catalog,
                         const std::string& role_name) {
  const Relations relations = read_relations(connection, catalog);
  for (const policy::View& view : catalog.views) {
    if (relations.find(view) == nullptr)
      throw std::runtime_error(view.name + " is in the catalog, but not in this database");
  }
  const Needs needs = needs_of(relations, listed_in(catalog, relations));
  database::Transaction transaction(connection, patient);
  const std::string role = quote_identifier(role_name);
  constexpr std::size_t servers = 5;

  std::string sql = create_role(role_name);
  sql += fmt::format("ALTER ROLE {} LOGIN CONNECTION LIMIT {};  -- the pools of {} servers\n", role,
                     servers * catalog.connection.pool_size, servers);
  sql += fmt::format("{}\n{}\n", set_statement_timeout(catalog, role), set_idle_timeout(catalog, role));
  sql += fmt::format("GRANT CONNECT ON DATABASE {} TO {};\n",
                     quote_identifier(transaction.query("SELECT current_database() AS name").at(0).text("name")), role);
  for (const std::string& schema : schemas_of(transaction, catalog))
    sql += fmt::format("GRANT USAGE ON SCHEMA {} TO {};\n", quote_identifier(schema), role);
  for (const policy::View& view : catalog.views) sql += fmt::format("GRANT SELECT ON {} TO {};\n", view.name, role);

  if (!needs.columns.empty())
    sql += "\n-- What security_invoker views and row-level security policies read with the role's own rights.\n";
  for (const auto& [id, columns] : needs.columns) sql += grant_columns(relations.by_id.at(id), columns, role) + '\n';
  database::Parameters functions = database::name_arrays(catalog.allow.functions);
  functions.emplace_back(database::array_of({needs.functions.begin(), needs.functions.end()}));
  for (const database::Row& row : transaction.query(select_restricted_functions, functions)) {
    sql += fmt::format("GRANT EXECUTE ON FUNCTION {} TO {};\n", row.text("signature"), role);
  }
  return sql;
}

// Fills in the psql variables of sql/action_ledger.sql, and leaves out the comment that explains them.
std::string ledger_for(const policy::Name& ledger, const std::string& role) {
  const std::map<std::string_view, std::string> variables{
      {"schema", quote_identifier(ledger.schema)}, {"ledger", quote_name(ledger)}, {"role", role}};
  std::string_view rest = std::strstr(embedded::sql_action_ledger_sql, "CREATE");
  std::string sql;
  for (std::size_t colon = 0; (colon = rest.find(':')) != std::string_view::npos;) {
    const std::size_t end = rest.find_first_of(" ;", colon);
    sql.append(rest.substr(0, colon)).append(variables.at(rest.substr(colon + 1, end - colon - 1)));
    rest.remove_prefix(end);
  }
  return sql.append(rest);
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
  return "-- The role that reads.\n" + reading_role(connection, catalog, role_name) +
         fmt::format("ALTER ROLE {} SET default_transaction_read_only = on;\n", quote_identifier(role_name));
}

std::string action_grants_for(database::Connection& connection, const policy::Catalog& catalog,
                              const std::string& role_name, const std::string& reader_name) {
  const std::string role = quote_identifier(role_name);
  std::string sql = "-- The role for actions reads what their previews read,\n" +
                    reading_role(connection, catalog_of_previews(catalog), role_name) +
                    "\n-- and alone may call their functions.\n";
  database::Transaction transaction(connection, patient);
  for (const policy::Action& action : catalog.actions) {
    const std::optional<ActionFunction> function = find_function(transaction, action);
    if (!function) {
      throw std::runtime_error(fmt::format("no one function {} in this database takes the parameters of {}",
                                           quote_name(action.function), action.name));
    }
    sql += fmt::format(
        "GRANT USAGE ON SCHEMA {0} TO {2};\nREVOKE EXECUTE ON FUNCTION {1} FROM PUBLIC, {3};\nGRANT EXECUTE ON "
        "FUNCTION {1} TO {2};\n",
        quote_identifier(action.function.schema), function->signature, role, quote_identifier(reader_name));
  }
  return sql + "\n-- The ledger makes a retry harmless.\n" + ledger_for(catalog.action_connection.ledger, role);
}

}  // namespace admin
