// Any text is a consistent catalog, or a mistake with its line.

#include <set>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/resolve/statement.h"
#include "server/settings/configuration.h"
#include "tests/fuzz/target.h"

namespace fuzz {
namespace {

void check_mistake(const std::string& message, const std::string& text) {
  const std::string file = "catalog.yaml:";
  require(message.starts_with(file), "a mistake names its file", message);
  const long line = std::stol(message.substr(file.size()));
  require(line >= 1 && line <= std::ranges::count(text, '\n') + 2, "a mistake's line is in the file", message);
  require(base::is_utf8(message), "a message is UTF-8", message);
}

void check_view(const policy::View& view, const policy::Views& views) {
  require(policy::parse_name(view.name) == view.id, "a view's spelling reads back as its name", view.name);
  require(views.named(view.id) == std::vector{&view}, "a view is listed once", view.name);
  const policy::ParseTree tree("TABLE " + view.name, policy::longest_parsable_sql);
  const policy::Node& relation = tree.statements().at(0)["stmt"]["fromClause"].at(0);
  // PostgreSQL cuts a name at 63 bytes.
  require(!relation["catalogname"] && view.id.schema.starts_with(relation["schemaname"].text()) &&
              view.id.name.starts_with(relation["relname"].text()),
          "PostgreSQL reads a view's spelling as we do", view.name);
  for (const policy::Join& join : view.joins) {
    require(!join.columns.empty() && join.columns.size() == join.to_columns.size(), "a join meets a key", view.name);
    require(base::contains(join.to->joined_from, &join), "a join is known at both ends", view.name);
  }
}

void check_parameter(const policy::Parameter& parameter) {
  std::vector<std::string> values = parameter.choices;
  if (parameter.default_value) values.push_back(*parameter.default_value);
  for (const std::string& value : values) {
    require(parameter.accept(value) == value, "a parameter accepts its choices and its default", value);
  }
  require(!parameter.required || !parameter.default_value, "a required parameter has no default", parameter.name);
}

void check_tools(const policy::Catalog& catalog) {
  std::set<std::string> names{"list_views", "describe_view", "run_select"};
  const auto check_tool = [&](const auto& tool, const std::string& sql) {
    require(names.insert(tool.name).second, "tools' names differ", tool.name);
    std::ranges::for_each(tool.parameters, check_parameter);
    const policy::Statement statement(std::make_shared<policy::ParseTree>(sql, catalog.limits.max_sql_bytes), catalog);
    for (const int number : statement.parameters) {
      require(number >= 1 && static_cast<std::size_t>(number) <= tool.parameters.size(), "each $n is declared", sql);
    }
  };
  for (const policy::NamedQuery& query : catalog.queries) check_tool(query, query.sql);
  for (const policy::Action& action : catalog.actions) check_tool(action, action.preview);
}

}  // namespace

void check(const std::string& input) {
  try {
    const auto read_other = [](const std::filesystem::path&) {
      return base::Yaml::parse("name: other", "catalog.yaml");
    };
    const policy::Catalog catalog =
        settings::load(base::Yaml::parse(input, "catalog.yaml"), {}, read_other).catalogs.front();
    for (const policy::View& view : catalog.views) check_view(view, catalog.views);
    check_tools(catalog);
    for (const policy::Name& function : catalog.allow.functions) {
      require(!policy::escapes_the_validator(function.name), "no allowed function escapes", function.name);
    }
    require(!catalog.tenant || base::contains(catalog.tenant->setting, '.'), "the tenant's setting is a custom one");
  } catch (const base::FileError& error) {
    check_mistake(error.what(), input);
  }
}

}  // namespace fuzz
