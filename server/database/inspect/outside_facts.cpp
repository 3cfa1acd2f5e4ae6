#include "server/database/inspect/outside_facts.h"

#include "base/text.h"
#include "policy/validate/builtins.h"
#include "server/database/inspect/dependencies.h"
#include "server/database/inspect/fact_cache.h"

namespace database {
namespace {

// Ids from 16384 belong to what was created after initdb.
constexpr const char* select_overloads = R"(
SELECT o.class = 'pg_operator'::regclass AS is_operator, o.name, n.nspname AS schema,
       16384 <= ANY (o.types) AS takes_own_type,
       (SELECT e.extname FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE d.classid = o.class AND d.objid = o.oid AND d.deptype = 'e') AS extension
FROM (SELECT 'pg_operator'::regclass, oid, oprname, oprnamespace, ARRAY[oprleft, oprright]
      FROM pg_operator WHERE oid >= 16384
      UNION ALL
      SELECT 'pg_proc'::regclass, oid, proname, pronamespace, proargtypes::oid[]
      FROM pg_proc WHERE oid >= 16384 AND proname = ANY ($1::name[])) o(class, oid, name, namespace, types)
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
SELECT wanted.n - 1 AS name_index, p.oid AS id, a.name AS result_name, coalesce(a.type, p.prorettype) AS type_id
FROM unnest($1::name[], $2::name[]) WITH ORDINALITY wanted(schema, name, n)
JOIN pg_namespace s ON s.nspname = wanted.schema
JOIN pg_proc p ON p.pronamespace = s.oid AND p.proname = wanted.name
LEFT JOIN LATERAL unnest(p.proargnames, p.proallargtypes, p.proargmodes) WITH ORDINALITY a(name, type, mode, n)
  ON a.mode IN ('o', 'b', 't')
ORDER BY name_index, id, a.n)";

constexpr const char* select_allowed_types = R"(
SELECT wanted.n - 1 AS name_index, t.oid AS id, NULL::text AS result_name, t.oid AS type_id
FROM unnest($1::name[], $2::name[]) WITH ORDINALITY wanted(schema, name, n)
JOIN pg_namespace s ON s.nspname = wanted.schema
JOIN pg_type t ON t.typnamespace = s.oid AND t.typname = wanted.name)";

constexpr const char* select_allowed_routines = R"(
SELECT wanted.n - 1 AS name_index, o.catalog, o.id
FROM unnest($1::name[], $2::name[]) WITH ORDINALITY wanted(schema, name, n)
JOIN pg_namespace s ON s.nspname = wanted.schema, LATERAL (
  SELECT 'pg_proc', oid FROM pg_proc WHERE pronamespace = s.oid AND proname = wanted.name
  UNION ALL
  SELECT 'pg_operator', oid FROM pg_operator WHERE oprnamespace = s.oid AND oprname = wanted.name) o(catalog, id))";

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

bool are_of_one_overload(const Row& a, const Row& b) {
  return a.number("name_index") == b.number("name_index") && a.id("id") == b.id("id");
}

std::vector<policy::AllowedFacts> read_allowed(Transaction& transaction, const char* sql,
                                               const std::vector<policy::Name>& names, TypeCache& cache) {
  if (names.empty()) return {};
  const Moment now = base::Clock::now();
  const std::vector<Row> rows = transaction.query(sql, name_arrays(names));
  std::vector<TypeId> ids;
  ids.reserve(rows.size());
  for (const Row& row : rows) ids.push_back(static_cast<TypeId>(row.number("type_id")));
  const TypesById types = cache.describe(transaction, ids, now);

  std::vector<policy::AllowedFacts> allowed;
  for (std::size_t i = 0; i < rows.size();) {
    const policy::Name& name = names[static_cast<std::size_t>(rows[i].number("name_index"))];
    const bool is_first = allowed.empty() || allowed.back().id != name;
    if (is_first) allowed.push_back({name});
    std::vector<policy::Field> results;
    for (const Row& first = rows[i]; i < rows.size() && are_of_one_overload(rows[i], first); ++i) {
      const Type& type = *types.at(ids[i]);
      results.push_back({rows[i].text("result_name"), type.shape});
      for (const policy::Extension& extension : type.extensions) base::add_once(allowed.back().extensions, extension);
    }
    add_result(allowed.back(), std::move(results), is_first);
  }
  return allowed;
}

std::vector<policy::Name> read_pathless(Transaction& transaction, const policy::Allowances& allow) {
  std::vector<policy::Name> names = allow.functions;
  names.insert(names.end(), allow.operators.begin(), allow.operators.end());
  if (names.empty()) return {};
  const std::vector<Row> rows = transaction.query(select_allowed_routines, name_arrays(names));
  std::vector<DatabaseObject> routines;
  routines.reserve(rows.size());
  for (const Row& row : rows) routines.push_back({row.text("catalog"), row.id("id")});
  const std::vector<Dependencies> behind = read_dependencies(transaction, routines);

  std::vector<policy::Name> pathless;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (behind[i].pathless_functions.empty()) continue;
    base::add_once(pathless, names[static_cast<std::size_t>(rows[i].number("name_index"))]);
  }
  return pathless;
}

}  // namespace

policy::OutsideFacts read_outside_facts(Transaction& transaction, const policy::Allowances& allow, TypeCache& types) {
  static const std::string builtin_names = [] {
    std::vector<std::string> names(policy::builtin_functions().begin(), policy::builtin_functions().end());
    for (const std::string_view keyword : policy::json_keywords()) names.emplace_back(keyword);
    return array_of(names);
  }();
  policy::OutsideFacts facts;
  for (const Row& row : transaction.query(select_overloads, {builtin_names})) {
    auto& overloads = row.flag("is_operator") ? facts.operators : facts.functions;
    overloads.emplace(row.text("name"),
                      policy::Overload{row.text("schema"), row.text("extension"), row.flag("takes_own_type")});
  }
  for (const Row& row : transaction.query(select_callables)) {
    facts.callables.emplace(row.text("name"), row.text("schema"));
  }
  facts.allowed_functions = read_allowed(transaction, select_function_results, allow.functions, types);
  facts.allowed_types = read_allowed(transaction, select_allowed_types, allow.types, types);
  facts.pathless = read_pathless(transaction, allow);
  return facts;
}

}  // namespace database
