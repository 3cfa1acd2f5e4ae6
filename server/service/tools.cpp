#include "server/service/tools.h"

#include <fmt/core.h>

#include "server/service/results.h"
#include "server/service/scopes.h"
#include "server/service/tool_schemas.h"
#include "server/service/view_results.h"

namespace service {
namespace {

Tool list_views_tool(const Catalogs& catalogs, bool has_several) {
  const auto handle = [=](const Invocation& given) -> Reply {
    const ViewList views(given.is_for_one_database ? Catalogs{&given.database.catalog()} : catalogs);
    return Result{list_views(views, has_several, given.values[0].value_or(""), given.values[1].value_or(""))};
  };
  return {
      .name = "list_views",
      .description =
          "Step 1: list the views that can be queried, with what one row of each stands for. Then call describe_view.",
      .parameters = {{.name = "search",
                      .description = "Only views whose name or description has all these words.",
                      .required = false},
                     {.name = "cursor", .description = "The next_cursor of the page before.", .required = false}},
      .output_schema = views_schema(has_several),
      .scope = scope::list_views,
      .only_reads = true,
      .spans_databases = true,
      .handle = handle};
}

Tool describe_view_tool() {
  const auto handle = [](const Invocation& given) -> Reply {
    const policy::Catalog& catalog = given.database.catalog();
    const policy::View& view = view_named(catalog, *given.values[0]);
    given.event.views = {view.name};
    const auto facts = given.database.reader().facts_of(view, given.call, given.event);
    policy::require_readable(view, *facts);
    return Result{describe_view(catalog, view, *facts)};
  };
  return {.name = "describe_view",
          .description =
              "Step 2: get a view's columns, types, values, key, joins and examples. Do this for each view "
              "before you use it in run_select.",
          .parameters = {{.name = "name", .description = "A name from list_views."}},
          .output_schema = description_schema(),
          .scope = scope::describe_view,
          .only_reads = true,
          .handle = handle};
}

Tool run_select_tool(const Catalogs& catalogs) {
  const auto handle = [](const Invocation& given) -> Reply {
    const policy::Statement statement =
        judge(*given.values[0], given.database.catalog(), given.call.caller, given.event);
    Selected selected = given.database.reader().select(statement, {}, {}, given.call, given.event);
    return rows_result(std::move(selected.rows), selected.advice, statement.select);
  };
  std::size_t max_rows = 0;
  for (const policy::Catalog* catalog : catalogs) max_rows = std::max(max_rows, catalog->limits.max_rows);
  return {.name = "run_select",
          .description = fmt::format(
              "Step 3: run one PostgreSQL SELECT on the listed views. It cannot write. At most {} rows come back, so "
              "count and sum in SQL. Heed truncated and warnings before you answer. Exact decimals come as strings.",
              max_rows),
          .parameters = {{.name = "sql", .description = "Exactly one SELECT."},
                         {.name = "question",
                          .description = "The user's question, for the audit trail.",
                          .required = false}},
          .output_schema = rows_schema(catalogs),
          .scope = scope::read,
          .only_reads = true,
          .gives_rows = true,
          .handle = handle};
}

Tool named_query_tool(const policy::NamedQuery& query, Database& database) {
  const auto handle = [&query](const Invocation& given) -> Reply {
    given.event.sql = query.sql;
    const policy::Statement statement = judge(query.sql, given.database.catalog(), given.call.caller, given.event);
    Selected selected =
        given.database.reader().select(statement, query.parameters, given.values, given.call, given.event);
    return rows_result(std::move(selected.rows), selected.advice);
  };
  return {.name = query.name,
          .description = query.description,
          .parameters = query.parameters,
          .output_schema = rows_schema({&database.catalog()}),
          .scope = scope::read,
          .only_reads = true,
          .gives_rows = true,
          .sql = query.sql,
          .database = &database,
          .handle = handle};
}

policy::Parameter database_parameter(const Catalogs& catalogs, const std::string& by_default) {
  policy::Parameter parameter{
      .name = database_argument, .description = "By default " + by_default + '.', .required = false};
  for (const policy::Catalog* catalog : catalogs) parameter.choices.push_back(catalog->name);
  return parameter;
}

std::vector<Tool> free_form_tools(const Catalogs& catalogs, bool has_several) {
  std::vector<Tool> tools{list_views_tool(catalogs, has_several), describe_view_tool(), run_select_tool(catalogs)};
  if (!has_several) return tools;
  for (Tool& tool : tools) {
    tool.parameters.push_back(database_parameter(catalogs, tool.spans_databases ? "all" : catalogs.front()->name));
  }
  return tools;
}

}  // namespace

Catalogs open_catalogs(const std::deque<Database>& databases) {
  Catalogs catalogs;
  for (const Database& database : databases) {
    if (database.catalog().free_form_sql) catalogs.push_back(&database.catalog());
  }
  return catalogs;
}

std::vector<Tool> reading_tools(std::deque<Database>& databases) {
  const Catalogs open = open_catalogs(databases);
  std::vector<Tool> tools = open.empty() ? std::vector<Tool>() : free_form_tools(open, databases.size() > 1);
  for (Database& database : databases) {
    for (const policy::NamedQuery& query : database.catalog().queries)
      tools.push_back(named_query_tool(query, database));
  }
  return tools;
}

}  // namespace service
