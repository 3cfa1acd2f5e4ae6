#include "server/admin/relations/action_needs.h"

#include "base/text.h"
#include "policy/resolve/statement.h"

namespace admin {
namespace {

constexpr const char* select_functions = R"(
SELECT p.oid::regprocedure AS signature, has_function_privilege(p.oid, 'EXECUTE') AS is_callable,
       has_function_privilege('public', p.oid, 'EXECUTE') AS is_public,
       p.prosecdef AND NOT EXISTS (SELECT FROM unnest(p.proconfig) setting WHERE starts_with(setting, 'search_path='))
         AS has_open_search_path,
       array_to_string(p.proargtypes, ',') = array_to_string($3::oid[], ',') AS is_exact
FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
WHERE n.nspname = $1 AND p.proname = $2 AND p.prokind = 'f'
  AND cardinality($3::oid[]) BETWEEN p.pronargs - p.pronargdefaults AND p.pronargs
ORDER BY is_exact DESC)";

}  // namespace

policy::Catalog catalog_of_previews(const policy::Catalog& catalog) {
  std::vector<const policy::View*> read;
  for (const policy::Action& action : catalog.actions) {
    const auto tree = std::make_shared<policy::ParseTree>(action.preview, catalog.limits.max_sql_bytes);
    for (const policy::View* view : policy::Statement(tree, catalog).views()) base::add_once(read, view);
  }
  std::vector<policy::View> views;
  views.reserve(read.size());
  for (const policy::View* view : read) {
    views.push_back({.id = view->id,
                     .name = view->name,
                     .bypasses_rls = view->bypasses_rls,
                     .sql = view->sql,
                     .where = view->where,
                     .barrier = view->barrier,
                     .show = view->show,
                     .hide = view->hide,
                     .masks = view->masks,
                     .rules = view->rules});
  }
  return {.connection = catalog.connection,
          .limits = catalog.limits,
          .tenant = catalog.tenant,
          .undecided_tenant = catalog.undecided_tenant,
          .allow = catalog.allow,
          .views = policy::Views(std::move(views)),
          .ungoverned = catalog.ungoverned,
          .action_connection = catalog.action_connection,
          .actions = catalog.actions,
          .accepted_findings = catalog.accepted_findings};
}

std::optional<ActionFunction> find_function(database::Transaction& transaction, const policy::Action& action) {
  std::vector<std::string> types;
  types.reserve(action.parameters.size());
  for (const policy::Parameter& parameter : action.parameters) types.push_back(std::to_string(parameter.type->id));
  const std::vector<database::Row> rows =
      transaction.query(select_functions, {action.function.schema, action.function.name, database::array_of(types)});
  if (rows.empty() || (rows.size() > 1 && !rows[0].flag("is_exact"))) return std::nullopt;
  return ActionFunction{rows[0].text("signature"), rows[0].flag("is_callable"), rows[0].flag("is_public"),
                        rows[0].flag("has_open_search_path")};
}

}  // namespace admin
