#include "server/database/inspect/role_facts.h"

#include "base/text.h"

namespace database {
namespace {

constexpr const char* select_bypassing =
    "SELECT rolsuper OR rolbypassrls AS bypasses FROM pg_roles WHERE rolname = current_user";

// NULL resets the setting to what a new session has, whatever we or a pooler's other clients have set; then it is
// pinned again. $user stays, since inside a SECURITY DEFINER function it is the owner.
constexpr const char* select_role_path = R"sql(
SELECT m.n AS position, entry.schema
FROM (SELECT set_config('search_path', NULL, true), set_config('search_path', 'pg_catalog, pg_temp', true)) s(at_start),
     regexp_matches(s.at_start, '"((?:[^"]|"")*)"|([^,\s]+)', 'g') WITH ORDINALITY m(parts, n),
     LATERAL (SELECT coalesce(replace(parts[1], '""', '"'), lower(parts[2]))::name) written(schema),
     LATERAL (SELECT written.schema UNION SELECT current_user WHERE written.schema = '$user') entry(schema)
WHERE entry.schema NOT IN ('', 'pg_catalog', 'pg_temp')
ORDER BY m.n, entry.schema <> written.schema)sql";

Section::Ask asking(const char* sql) {
  return [sql](const std::vector<policy::Name>&) { return std::vector<FactQuery>{{sql}}; };
}

}  // namespace

Section section_of_bypassing() {
  return {asking(select_bypassing), [](const Answers& answers, Reading& reading) {
            reading.facts = std::make_shared<const bool>(answers[0].at(0).flag("bypasses"));
          }};
}

Section section_of_settings() {
  constexpr const char* select_settings = R"(
SELECT subject, coalesce(current_setting(name, true), '') AS value FROM unnest($1::text[], $2::text[], $3::text[]) wanted(schema, name, subject))";
  return {[](const std::vector<policy::Name>& names) {
            return std::vector<FactQuery>{{select_settings, subject_arrays(names)}};
          },
          [](const Answers& answers, Reading& reading) {
            reading.facts = std::make_shared<const std::string>(answers[0].at(0).text("value"));
          }};
}

Section section_of_role_path() {
  return {asking(select_role_path), [](const Answers& answers, Reading& reading) {
            std::vector<std::string> schemas;
            for (const Row& row : answers[0]) base::add_once(schemas, row.text("schema"));
            reading.facts = std::make_shared<const std::vector<std::string>>(std::move(schemas));
          }};
}

}  // namespace database
