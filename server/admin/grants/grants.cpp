#include "server/admin/grants/grants.h"

#include <fmt/core.h>

#include <cstring>

#include "base/text.h"
#include "embedded/sql_action_ledger_sql.h"
#include "policy/rewrite/governed.h"
#include "server/admin/grants/authorities.h"
#include "server/admin/relations/action_needs.h"
#include "server/admin/relations/connection.h"
#include "server/admin/relations/rule_needs.h"
#include "server/database/inspect/schema_cache.h"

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
  return do_block(
      fmt::format("  IF NOT EXISTS (SELECT FROM pg_catalog.pg_roles WHERE rolname = {}) THEN CREATE ROLE {}; END IF;\n",
                  policy::quote_literal(name), quote_identifier(name)));
}

// Those of the relations that are read, of their needed columns' own types and of what is allowed.
std::set<std::string> schemas_of(database::Transaction& transaction, const policy::Catalog& catalog,
                                 const Relations& relations, const Needs& needs) {
  std::set<std::string> schemas;
  std::vector<const policy::View*> views;
  views.reserve(catalog.views.size());
  for (const policy::View& view : catalog.views) views.push_back(&view);
  const policy::DatabaseFacts known =
      database::SchemaCache(catalog).facts_for(transaction, policy::relations_behind(views));
  for (const auto& [relation, facts] : known.views) {
    schemas.insert(relation->id.schema);
    const auto needed = needs.columns.find(relations.find(*relation)->id);
    for (const policy::ColumnFacts& column : facts->columns) {
      if (needed != needs.columns.end() && !needed->second.contains(column.name)) continue;
      for (const policy::Extension& extension : column.type->extensions) schemas.insert(extension.schema);
      for (const policy::Name& type : column.type->own_types) schemas.insert(type.schema);
    }
  }
  for (const auto* allowed : {&catalog.allow.functions, &catalog.allow.types, &catalog.allow.operators}) {
    for (const policy::Name& name : *allowed) schemas.insert(name.schema);
  }
  schemas.erase("pg_catalog");
  return schemas;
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

// Writes the SQL for one role.
class RoleGrants {
 public:
  RoleGrants(database::Connection& connection, const policy::Catalog& catalog, const std::string& role_name)
      : catalog_(catalog),
        role_name_(role_name),
        role_(quote_identifier(role_name)),
        relations_(read_relations(connection, catalog)),
        needs_(needs_of_catalog(connection, catalog, relations_)),
        transaction_(connection, patient),
        authorities_(transaction_, role_name) {
    for (const policy::View& view : catalog.views) {
      for (const policy::View* relation : policy::relations_behind({&view})) {
        if (relations_.find(*relation) != nullptr) continue;
        throw std::runtime_error(relation->name + " is in the catalog, but not in this database");
      }
    }
  }

  GrantScript for_reading() {
    script_.comment("The role that reads.");
    add_login(fmt::format("ALTER ROLE {} SET default_transaction_read_only = on;\n", role_));
    add_reading();
    return script_;
  }

  GrantScript for_actions(const std::string& reader_name) {
    script_.comment("The role for actions reads what their previews read.");
    add_login("");
    add_reading();
    script_.comment("It alone may call their functions.");
    for (const policy::Action& action : catalog_.actions) add_action(action, quote_identifier(reader_name));
    script_.comment("The ledger makes a retry harmless.");
    const policy::Name& ledger = catalog_.action_connection.ledger;
    script_.add(authorities_.over_the_ledger(ledger), ledger_for(ledger, role_));
    return script_;
  }

 private:
  void add_login(const std::string& more_settings) {
    constexpr std::size_t servers = 5;
    std::string sql = create_role(role_name_);
    sql += fmt::format("ALTER ROLE {} LOGIN CONNECTION LIMIT {};  -- the pools of {} servers\n", role_,
                       servers * catalog_.connection.pool_size, servers);
    sql += fmt::format("{}\n{}\n", set_statement_timeout(catalog_, role_), set_idle_timeout(catalog_, role_));
    if (transaction_.query("SELECT current_setting('temp_file_limit') = '-1' AS is_unset").at(0).flag("is_unset")) {
      sql +=
          do_block(fmt::format("  {}\nEXCEPTION WHEN insufficient_privilege THEN\n  RAISE NOTICE 'Only a superuser can "
                               "set temp_file_limit. `check` prints the SQL.';\n",
                               set_temp_file_limit(role_)));
    }
    script_.add(authorities_.over_the_role(), sql + more_settings);
  }

  void add_reading() {
    const std::string database = transaction_.query("SELECT current_database() AS name").at(0).text("name");
    add_access(authorities_.over_the_database(database), "CONNECT ON DATABASE " + quote_identifier(database));
    add_schemas(schemas_of(transaction_, catalog_, relations_, needs_));
    add_relations();
    add_functions();
  }

  // PUBLIC often has these, and then it is no reason to call on another administrator.
  void add_access(Authorities::Object object, const std::string& privilege) {
    if (object.is_held && !object.authority.is_ours) return;
    if (object.is_held) object.authority.test.clear();
    script_.add(object.authority, fmt::format("GRANT {} TO {};\n", privilege, role_));
  }

  void add_schemas(const std::set<std::string>& names) {
    for (const auto& [name, schema] : authorities_.over_schemas(names))
      add_access(schema, "USAGE ON SCHEMA " + quote_identifier(name));
  }

  void add_relations() {
    const std::map<Id, Authorities::Object> objects = authorities_.over_relations(relations_);
    Reads behind = needs_.columns;
    for (const Relation* listed : listed_in(catalog_, relations_)) {
      const Authorities::Object& object = objects.at(listed->id);
      if (const auto needed = behind.extract(listed->id)) {
        add_columns(*listed, needed.mapped(), object);
      } else if (object.is_held_in_part) {
        script_.note(
            fmt::format("{} may read only some columns of {}. That is left as it is.", role_, listed->sql_name()));
      } else {
        script_.add(object.authority, grant_columns(*listed, {}, role_) + '\n');
      }
    }
    if (behind.empty()) return;
    script_.comment(
        "What security_invoker views, row-level security policies and the catalog's rules read with the role's own "
        "rights.");
    for (const auto& [id, columns] : behind) {
      script_.add(objects.at(id).authority, grant_columns(relations_.by_id.at(id), columns, role_) + '\n');
    }
  }

  void add_columns(const Relation& listed, const std::set<std::string>& columns, const Authorities::Object& object) {
    if (object.is_held && columns.size() < listed.columns.size()) {
      script_.note(
          fmt::format("{} may already read all of {}, hidden columns too. `check` prints the SQL that narrows that.",
                      role_, listed.sql_name()));
    }
    script_.add(object.authority, grant_columns(listed, columns, role_) + '\n');
  }

  void add_functions() {
    database::Parameters wanted = database::name_arrays(catalog_.allow.functions);
    wanted.emplace_back(database::array_of({needs_.functions.begin(), needs_.functions.end()}));
    std::set<std::string> signatures;
    for (const database::Row& row : transaction_.query(select_restricted_functions, wanted))
      signatures.insert(row.text("signature"));
    for (const auto& [signature, function] : authorities_.over_functions(signatures)) {
      script_.add(function.authority, fmt::format("GRANT EXECUTE ON FUNCTION {} TO {};\n", signature, role_));
    }
  }

  void add_action(const policy::Action& action, const std::string& reader) {
    const std::optional<ActionFunction> function = find_function(transaction_, action);
    if (!function) {
      throw std::runtime_error(fmt::format("no one function {} in this database takes the parameters of {}",
                                           quote_name(action.function), action.name));
    }
    const std::string& signature = function->signature;
    add_schemas({action.function.schema});
    script_.add(authorities_.over_functions({signature}).at(signature).authority,
                fmt::format("REVOKE EXECUTE ON FUNCTION {0} FROM PUBLIC, {1};\nGRANT EXECUTE ON FUNCTION {0} TO {2};\n",
                            signature, reader, role_));
  }

  const policy::Catalog& catalog_;
  const std::string role_name_;
  const std::string role_;  // Spelled for SQL.
  const Relations relations_;
  const Needs needs_;
  database::Transaction transaction_;
  Authorities authorities_;
  GrantScript script_;
};

}  // namespace

std::string set_statement_timeout(const policy::Catalog& catalog, const std::string& role) {
  return fmt::format("ALTER ROLE {} SET statement_timeout = '{}ms';", role, catalog.limits.query_timeout.count());
}

std::string set_idle_timeout(const policy::Catalog& catalog, const std::string& role) {
  return fmt::format("ALTER ROLE {} SET idle_in_transaction_session_timeout = '{}ms';", role,
                     catalog.limits.query_timeout.count() + 5000);
}

std::string set_temp_file_limit(const std::string& role) {
  return fmt::format("ALTER ROLE {} SET temp_file_limit = '512MB';", role);
}

GrantScript grants_for(database::Connection& connection, const policy::Catalog& catalog, const std::string& role_name) {
  return RoleGrants(connection, catalog, role_name).for_reading();
}

GrantScript action_grants_for(database::Connection& connection, const policy::Catalog& catalog,
                              const std::string& role_name, const std::string& reader_name) {
  const policy::Catalog previews = catalog_of_previews(catalog);
  return RoleGrants(connection, previews, role_name).for_actions(reader_name);
}

}  // namespace admin
