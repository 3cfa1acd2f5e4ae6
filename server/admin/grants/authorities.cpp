#include "server/admin/grants/authorities.h"

#include <fmt/core.h>

namespace admin {
namespace {

// From PostgreSQL 16, CREATEROLE serves only for a role on which one has ADMIN OPTION, as its creator does.
constexpr const char* select_role_authority = R"(
SELECT target.oid IS NOT NULL AS role_exists,
       me.rolsuper OR me.rolcreaterole AND (target.oid IS NULL OR NOT target.rolsuper AND
         (current_setting('server_version_num')::int < 160000 OR pg_has_role(target.oid, 'MEMBER WITH ADMIN OPTION'))) AS is_ours,
       (SELECT min(member::regrole::text) FROM pg_auth_members m JOIN pg_roles a ON a.oid = m.member
        WHERE m.roleid = target.oid AND m.admin_option AND a.rolcreaterole) AS administrator
FROM pg_roles me LEFT JOIN pg_roles target ON target.rolname = $1 WHERE me.rolname = current_user)";

// The ledger's SQL creates it if need be, and alters it.
constexpr const char* select_ledger_authority = R"(
SELECT coalesce(c.relowner, d.datdba)::regrole AS owner,
       has_database_privilege(d.oid, 'CREATE') AND (c.oid IS NULL OR pg_has_role(c.relowner, 'USAGE')) AS is_ours
FROM pg_database d
LEFT JOIN pg_class c ON c.relname = $2 AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)
WHERE d.datname = current_database())";

// The role pg_database_owner stands for the database's owner, and nobody can log in as it.
constexpr const char* select_object_authorities = R"(
SELECT o.name, CASE WHEN o.owner = 'pg_database_owner'::regrole THEN d.datdba ELSE o.owner END::regrole AS owner,
       {test}(o.id, '{privilege} WITH GRANT OPTION') AS is_ours,
       {test}(coalesce(target.rolname, 'public'), o.id, '{privilege}') AS is_held,
       ({holds_a_part}) IS TRUE AS holds_a_part
FROM ({objects}) o(id, name, owner)
JOIN pg_database d ON d.datname = current_database() LEFT JOIN pg_roles target ON target.rolname = $1
WHERE o.name IN (SELECT unnest($2::text[])))";

std::map<std::string, std::string> as_they_are(const std::set<std::string>& names) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : names) spellings[name] = name;
  return spellings;
}

std::string owner_or_superuser(const database::Row& row) { return row.text("owner") + " or a superuser"; }

}  // namespace

struct Authorities::Kind {
  const char* objects;
  const char* test;
  const char* privilege;
  const char* holds_a_part = "false";
};

Authority Authorities::over_the_role() const {
  const database::Row row = transaction_.query(select_role_authority, {role_name_}).at(0);
  std::string who = "a role with CREATEROLE";
  if (!row.is_null("administrator")) {
    who = row.text("administrator");
  } else if (row.flag("role_exists") && transaction_.connection().server_version() >= 160000) {
    who += " and ADMIN OPTION on " + policy::quote_identifier(role_name_) + ',';
  }
  return {.who = who + " or a superuser", .is_ours = row.flag("is_ours"), .creates_role = !row.flag("role_exists")};
}

Authority Authorities::over_the_ledger(const policy::Name& ledger) const {
  const database::Row row = transaction_.query(select_ledger_authority, {ledger.schema, ledger.name}).at(0);
  return {.who = owner_or_superuser(row), .is_ours = row.flag("is_ours")};
}

Authorities::Object Authorities::over_the_database(const std::string& name) const {
  return over({"SELECT oid, datname::text, datdba FROM pg_database", "has_database_privilege", "CONNECT"},
              as_they_are({name}))
      .at(name);
}

std::map<std::string, Authorities::Object> Authorities::over_schemas(const std::set<std::string>& names) const {
  return over({"SELECT oid, nspname::text, nspowner FROM pg_namespace", "has_schema_privilege", "USAGE"},
              as_they_are(names));
}

std::map<Id, Authorities::Object> Authorities::over_relations(const Relations& relations) const {
  Spellings names;
  for (const auto& [id, relation] : relations.by_id) names[id] = relation.sql_name();
  return over({"SELECT oid, oid::text, relowner FROM pg_class", "has_table_privilege", "SELECT",
               "has_any_column_privilege(target.oid, o.id, 'SELECT')"},
              names);
}

std::map<std::string, Authorities::Object> Authorities::over_functions(const std::set<std::string>& signatures) const {
  return over({"SELECT oid, oid::regprocedure::text, proowner FROM pg_proc", "has_function_privilege", "EXECUTE"},
              as_they_are(signatures));
}

std::map<std::string, Authorities::Object> Authorities::over(const Kind& kind, const Spellings& objects) const {
  const std::string select = fmt::format(fmt::runtime(select_object_authorities), fmt::arg("objects", kind.objects),
                                         fmt::arg("test", kind.test), fmt::arg("privilege", kind.privilege),
                                         fmt::arg("holds_a_part", kind.holds_a_part));
  Names keys;
  keys.reserve(objects.size());
  for (const auto& [key, spelling] : objects) keys.push_back(key);
  std::map<std::string, Object> found;
  for (const database::Row& row : transaction_.query(select, {role_name_, database::array_of(keys)})) {
    const std::string test = fmt::format("pg_catalog.{}({}, '{} WITH GRANT OPTION')", kind.test,
                                         policy::quote_literal(objects.at(row.text("name"))), kind.privilege);
    found[row.text("name")] = {.authority = {owner_or_superuser(row), row.flag("is_ours"), test},
                               .is_held = row.flag("is_held"),
                               .is_held_in_part = row.flag("holds_a_part") && !row.flag("is_held")};
  }
  return found;
}

}  // namespace admin
