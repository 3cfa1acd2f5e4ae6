#include "server/service/tools.h"

#include <fmt/core.h>

#include "server/service/instructions.h"
#include "server/service/no_match.h"
#include "server/service/plan/explain.h"
#include "server/service/results.h"
#include "server/service/scopes.h"
#include "server/service/tool_schemas.h"
#include "server/service/views/description.h"
#include "server/service/views/listing.h"

namespace service {
namespace {

Tool list_views_tool(const std::vector<Database*>& databases, bool has_several) {
  const auto handle = [=](const Invocation& given) -> Reply {
    const ListRequest request{.search = given["search"].value_or(""),
                              .cursor = given["cursor"].value_or(""),
                              .with_columns = given["detail"].has_value(),
                              .with_databases = has_several,
                              .may_describe = given.call.caller.has_scope(scope::describe_view)};
    if (request.with_columns && !request.may_describe) {
      given.event.turned_away = true;
      given.event.reason = fmt::format("The token lacks the scope {}.", scope::describe_view);
      return Refusal{
          {base::Code::permission_denied, given.event.reason, "Sign in again with that scope, or leave out detail."},
          scope::describe_view};
    }
    const std::vector<Database*> asked = given.is_for_one_database ? std::vector{&given.database} : databases;
    Result result{list_views(asked, request, given.call, given.event)};
    for (Database* database : asked) database->reader().read_ahead().start();
    for (Database* database : asked) database->reader().read_ahead().await();
    return result;
  };
  return {
      .name = "list_views",
      .description =
          "Start here: list the views that can be queried. With detail \"columns\", one call gives a small database "
          "whole, ready for run_select. In a large one, add search.",
      .parameters = {{.name = "search",
                      .description = "A word or two, sought in names, columns, comments and values. Best first.",
                      .required = false},
                     {.name = "detail",
                      .description = "Adds columns, keys, values and joins.",
                      .required = false,
                      .choices = {"columns"}},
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
    const policy::View& view = view_named(catalog, *given["name"]);
    given.event.views = {view.name};
    auto facts = given.database.reader().facts_of(view, given.call, given.event);
    policy::require_readable(view, *facts);
    // The size of a materialized view is an answer to its query.
    const bool stores_an_answer = facts->estimated_rows && facts->lineage && facts->lineage->relations.size() > 1;
    if (stores_an_answer && !given.database.reader().facts_if_served(view, given.call, given.event)) {
      policy::ViewFacts without_size = *facts;
      without_size.estimated_rows.reset();
      facts = std::make_shared<const policy::ViewFacts>(std::move(without_size));
    }
    given.database.reader().read_ahead().await();
    return Result{describe_view({catalog, view, facts})};
  };
  return {.name = "describe_view",
          .description =
              "Get one view in full: what its columns mean, their types, values and indexes, and its key, joins, size "
              "and examples.",
          .parameters = {{.name = "name", .description = "A name from list_views."}},
          .output_schema = description_schema(),
          .scope = scope::describe_view,
          .only_reads = true,
          .handle = handle};
}

Tool run_select_tool(const Catalogs& catalogs) {
  const auto handle = [](const Invocation& given) -> Reply {
    const policy::Statement statement = judge(*given["sql"], given.database.catalog(), given.call.caller, given.event);
    if (given["explain"] == "true") return explain(given.database, statement, given.call, given.event);
    Selected selected = select_or_say_why(given.database, statement, given.call, given.event);
    explain_no_rows(selected, given.database, given.call, given.event);
    return rows_result(std::move(selected.rows), selected.advice, statement.select);
  };
  std::size_t max_rows = 0;
  for (const policy::Catalog* catalog : catalogs) max_rows = std::max(max_rows, catalog->limits.max_rows);
  return {.name = "run_select",
          .description = fmt::format(
              "Run one PostgreSQL SELECT on the listed views. It cannot write. At most {} rows come back, so "
              "count and sum in SQL. Heed truncated and warnings before you answer. Exact decimals come as strings.{}",
              max_rows, further_functions(catalogs)),
          .parameters = {{.name = "sql", .description = "Exactly one SELECT."},
                         {.name = "question",
                          .description = "The user's question, for the audit trail.",
                          .required = false},
                         {.name = "explain",
                          .type = policy::find_parameter_type("boolean"),
                          .description = "True runs nothing, and gives the cost and the plan's steps.",
                          .required = false}},
          .output_schema = rows_or_plan_schema(catalogs),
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

std::vector<Tool> free_form_tools(std::deque<Database>& databases) {
  const Catalogs catalogs = open_catalogs(databases);
  if (catalogs.empty()) return {};
  std::vector<Database*> open;
  for (Database& database : databases) {
    if (database.catalog().free_form_sql) open.push_back(&database);
  }
  const bool has_several = databases.size() > 1;
  std::vector<Tool> tools{list_views_tool(open, has_several), describe_view_tool(), run_select_tool(catalogs)};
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
  std::vector<Tool> tools = free_form_tools(databases);
  for (Database& database : databases) {
    for (const policy::NamedQuery& query : database.catalog().queries)
      tools.push_back(named_query_tool(query, database));
  }
  return tools;
}

}  // namespace service
