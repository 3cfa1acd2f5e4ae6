#include "server/database/inspect/outside_facts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "server/database/inspect/dependencies.h"

namespace database {
namespace {

constexpr const char* select_builtin_callables = R"(
SELECT json_agg(name) AS names FROM (
  SELECT proname FROM pg_proc
  WHERE pronamespace = 'pg_catalog'::regnamespace AND pronargs >= 1 AND pronargs - pronargdefaults <= 1
  UNION ALL
  SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typrelid = 0) callable(name))";

// Ids from 16384 belong to what was created after initdb. With = ANY, the planner would look at each of the names.
constexpr const char* select_overloads = R"(
SELECT o.oid AS id, o.class = 'pg_operator'::regclass AS is_operator, o.name, n.nspname AS schema,
       16384 <= ANY (o.types) AS takes_own_type,
       (SELECT e.extname FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE d.classid = o.class AND d.objid = o.oid AND d.deptype = 'e') AS extension
FROM (SELECT 'pg_operator'::regclass, oid, oprname, oprnamespace, ARRAY[oprleft, oprright]
      FROM pg_operator WHERE oid >= 16384
      UNION ALL
      SELECT 'pg_proc'::regclass, oid, proname, pronamespace, proargtypes::oid[]
      FROM pg_proc WHERE oid >= 16384 AND array_position($1::name[], proname) > 0) o(class, oid, name, namespace, types)
JOIN pg_namespace n ON n.oid = o.namespace)";

// Without the array type that each table has.
constexpr const char* select_callables = R"(
SELECT DISTINCT c.name, n.nspname AS schema
FROM (SELECT proname, pronamespace FROM pg_proc WHERE oid >= 16384 AND pronargs >= 1 AND pronargs - pronargdefaults <= 1
      UNION ALL
      SELECT t.typname, t.typnamespace FROM pg_type t LEFT JOIN pg_type element ON element.oid = t.typelem
      WHERE t.oid >= 16384 AND t.typrelid = 0 AND coalesce(element.typrelid, 0) = 0) c(name, namespace)
JOIN pg_namespace n ON n.oid = c.namespace)";

// A row for each OUT parameter, or one for the result.
constexpr const char* select_function_results = R"(
SELECT wanted.schema, wanted.name, p.oid AS id, a.n AS position, a.name AS result_name,
       coalesce(a.type, p.prorettype) AS type_id
FROM unnest($1::name[], $2::name[], $3::text[]) wanted(schema, name, subject)
JOIN pg_namespace s ON s.nspname = wanted.schema
JOIN pg_proc p ON p.pronamespace = s.oid AND p.proname = wanted.name
LEFT JOIN LATERAL unnest(p.proargnames, p.proallargtypes, p.proargmodes) WITH ORDINALITY a(name, type, mode, n)
  ON a.mode IN ('o', 'b', 't')
ORDER BY wanted.schema, wanted.name, id, a.n)";

constexpr const char* select_allowed_types = R"(
SELECT wanted.schema, wanted.name, t.oid AS id, NULL::text AS result_name, t.oid AS type_id
FROM unnest($1::name[], $2::name[], $3::text[]) wanted(schema, name, subject)
JOIN pg_namespace s ON s.nspname = wanted.schema
JOIN pg_type t ON t.typnamespace = s.oid AND t.typname = wanted.name)";

constexpr const char* select_allowed_routines = R"(
SELECT wanted.subject, o.class, o.id
FROM unnest($1::name[], $2::name[], $3::text[]) wanted(schema, name, subject)
JOIN pg_namespace s ON s.nspname = wanted.schema, LATERAL (
  SELECT 'pg_proc'::regclass, oid FROM pg_proc WHERE pronamespace = s.oid AND proname = wanted.name
  UNION ALL
  SELECT 'pg_operator'::regclass, oid FROM pg_operator WHERE oprnamespace = s.oid AND oprname = wanted.name) o(class, id))";

// Where each query's answer stands. The first two are all, unless something is allowed.
enum OutsideAnswer : std::size_t {
  of_overloads,
  of_callables,
  of_functions,
  of_function_types,
  of_allowed_types,
  of_their_parts,
  of_routines
};

// A name that is listed twice would give rows whose digests cancel out.
std::vector<policy::Name> each_once(std::initializer_list<const std::vector<policy::Name>*> lists) {
  std::vector<policy::Name> names;
  for (const std::vector<policy::Name>* list : lists) {
    for (const policy::Name& name : *list) base::add_once(names, name);
  }
  return names;
}

std::vector<FactQuery> queries_about_outside(const policy::Allowances& allow) {
  static const std::string builtin_names = [] {
    std::vector<std::string> names(policy::builtin_functions().begin(), policy::builtin_functions().end());
    for (const std::string_view keyword : policy::json_keywords()) names.emplace_back(keyword);
    return array_of(names);
  }();
  std::vector<FactQuery> queries{{select_overloads, {builtin_names}}, {select_callables}};
  if (allow.functions.empty() && allow.types.empty() && allow.operators.empty()) return queries;
  for (const auto& [sql, names] :
       {std::pair(select_function_results, &allow.functions), std::pair(select_allowed_types, &allow.types)}) {
    const Parameters wanted = subject_arrays(each_once({names}));
    queries.push_back({sql, wanted});
    queries.push_back(
        {select_types_behind(fmt::format("SELECT 0 AS subject, type_id AS id FROM ({}) a", sql)), wanted});
  }
  queries.push_back({select_dependencies_of(select_allowed_routines),
                     subject_arrays(each_once({&allow.functions, &allow.operators}))});
  return queries;
}

// Merges one more overload's result into what is known of the name.
void add_result(policy::AllowedFacts& facts, std::vector<policy::Field> results, bool is_first) {
  const bool is_scalar = results.size() == 1;
  const std::string result_name = is_scalar ? results[0].name : "";
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].name.empty()) results[i].name = "column" + std::to_string(i + 1);
  }
  policy::Shape shape = is_scalar ? results[0].shape : policy::Shape::record(std::move(results));
  if (is_first) {
    facts.shape = std::move(shape);
    facts.result_name = result_name;
  } else if (!facts.shape.is_plain() || !shape.is_plain() || facts.result_name != result_name) {
    facts.shape = policy::Shape::unknown();
  }
}

std::vector<policy::AllowedFacts> allowed_in(const std::vector<Row>& rows, const TypesById& types) {
  std::vector<policy::AllowedFacts> allowed;
  for (std::size_t i = 0; i < rows.size();) {
    const policy::Name name{rows[i].text("schema"), rows[i].text("name")};
    const bool is_first = allowed.empty() || allowed.back().id != name;
    if (is_first) allowed.push_back({name});
    std::vector<policy::Field> results;
    for (const std::string overload = rows[i].id("id"); i < rows.size() && rows[i].id("id") == overload; ++i) {
      const Type& type = *type_of(static_cast<TypeId>(rows[i].number("type_id")), types);
      results.push_back({rows[i].text("result_name"), type.shape});
      for (const policy::Extension& extension : type.extensions) base::add_once(allowed.back().extensions, extension);
    }
    add_result(allowed.back(), std::move(results), is_first);
  }
  return allowed;
}

void read_outside(const policy::Allowances& allow, const Answers& answers, Reading& reading) {
  policy::OutsideFacts facts;
  for (const Row& row : answers[of_overloads]) {
    auto& overloads = row.flag("is_operator") ? facts.operators : facts.functions;
    overloads.emplace(row.text("name"),
                      policy::Overload{row.text("schema"), row.text("extension"), row.flag("takes_own_type")});
  }
  for (const Row& row : answers[of_callables]) facts.callables.emplace(row.text("name"), row.text("schema"));
  if (answers.size() > of_functions) {
    reading.types = types_from(answers[of_function_types]);
    reading.types.merge(types_from(answers[of_their_parts]));
    facts.allowed_functions = allowed_in(answers[of_functions], reading.types);
    facts.allowed_types = allowed_in(answers[of_allowed_types], reading.types);
    for (const policy::Name& name : each_once({&allow.functions, &allow.operators})) {
      const auto is_behind_it = [subject = quote_name(name)](const Row& row) {
        return row.text("subject") == subject && !row.is_null("function");
      };
      if (std::ranges::any_of(answers[of_routines], is_behind_it)) facts.pathless.push_back(name);
    }
  }
  reading.facts = std::make_shared<const policy::OutsideFacts>(std::move(facts));
}

}  // namespace

Section section_of_outside(const policy::Allowances& allow) {
  return {[&allow](const std::vector<policy::Name>&) { return queries_about_outside(allow); },
          [&allow](const Answers& answers, Reading& reading) { read_outside(allow, answers, reading); }};
}

Section section_of_builtin_callables() {
  return {[](const auto&) {
            return std::vector<FactQuery>{{select_builtin_callables, {}, Proving::never}};
          },
          [](const Answers& answers, Reading& reading) {
            const std::vector<std::string> names = answers[0].at(0).texts("names");
            reading.facts = std::make_shared<const std::unordered_set<std::string>>(names.begin(), names.end());
          }};
}

}  // namespace database
