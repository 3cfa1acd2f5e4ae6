#include "tests/check/harms.h"

namespace test::check {

namespace {

// Running them is much of each check. The harms to rows are tried with them.
std::string without_statements(std::string yaml) {
  yaml.erase(yaml.find("\nmetrics:") + 1);
  for (std::size_t at = 0; (at = yaml.find("    examples:")) != std::string::npos;)
    yaml.erase(at, yaml.find("\n\n", at) - at);
  return yaml;
}

}  // namespace

TEST_CASE("check finds each harm to the role, and its printed SQL fixes it") {
  Setup setup(without_statements(demo_without_actions()));
  find_and_fix(
      setup,
      {
          {"ALTER ROLE @ SUPERUSER", "SUPERUSER", true, false, "ALTER ROLE @ NOSUPERUSER"},
          {"ALTER ROLE @ BYPASSRLS", "BYPASSRLS", true},
          {"ALTER ROLE @ CREATEROLE CREATEDB REPLICATION", "ROLE_ATTRIBUTE", true},
          {"GRANT pg_execute_server_program TO @", "MEMBERSHIP", true},
          {"CREATE ROLE @_top BYPASSRLS; CREATE ROLE @_mid NOINHERIT IN ROLE @_top; GRANT @_mid TO @", "MEMBERSHIP",
           true},
          {"CREATE TABLE mine (); ALTER TABLE mine OWNER TO @", "OWNERSHIP", true, false,
           "ALTER TABLE mine OWNER TO postgres"},
          {"CREATE ROLE @_owner; ALTER TABLE mine OWNER TO @_owner; GRANT @_owner TO @", "OWNERSHIP", true},
          {"GRANT INSERT, TRUNCATE ON shop.orders TO @", "WRITE_PRIVILEGE", true},
          {"GRANT UPDATE (status) ON shop.orders TO @", "WRITE_PRIVILEGE", true},
          {"GRANT DELETE ON agent.orders TO PUBLIC", "WRITE_PRIVILEGE", true, true},
          {"CREATE ROLE @_writers; GRANT UPDATE ON mine TO @_writers; GRANT @_writers TO @", "WRITE_PRIVILEGE", true},
          {"GRANT INSERT ON mine TO @_writers WITH GRANT OPTION; SET ROLE @_writers; GRANT INSERT ON mine TO @; RESET "
           "ROLE",
           "WRITE_PRIVILEGE", true},
          {"GRANT DELETE ON mine TO @ WITH GRANT OPTION", "WRITE_PRIVILEGE", true, true},
          {"CREATE SEQUENCE tickets; GRANT USAGE ON tickets TO @", "WRITE_PRIVILEGE", true},
          {"GRANT CREATE ON SCHEMA public TO PUBLIC", "WRITE_PRIVILEGE", true, true},
          {"DO $$BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO @', current_database()); END$$",
           "WRITE_PRIVILEGE", true},
          {"GRANT EXECUTE ON FUNCTION lo_export TO @", "WRITE_PRIVILEGE", true},
          {"GRANT SELECT ON registro.tramites TO @", "READS_MORE", false},
          {"GRANT SELECT (card_number) ON shop.customers TO @", "READS_MORE", false},
          {"GRANT SELECT ON shop.customers TO PUBLIC", "READS_MORE", false, true},
          {"GRANT pg_read_all_data TO @", "READS_MORE", false},
          {"CREATE FUNCTION peek() RETURNS int SECURITY DEFINER RETURN 1", "DEFINER_FUNCTION", false, true},
          {"ALTER ROLE @ RESET statement_timeout; ALTER ROLE @ RESET idle_in_transaction_session_timeout", "NO_TIMEOUT",
           false},
          {"ALTER ROLE @ RESET default_transaction_read_only", "NOT_READ_ONLY", false},
      });
}

}  // namespace test::check
