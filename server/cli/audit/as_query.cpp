#include <fmt/core.h>

#include <iostream>
#include <set>
#include <sstream>

#include "base/json.h"
#include "base/text.h"
#include "policy/load/catalog_sections.h"
#include "server/cli/audit/constants.h"
#include "server/cli/audit/reports.h"
#include "server/cli/audit/trail.h"
#include "server/cli/catalogs.h"
#include "server/cli/process/terminal.h"
#include "server/service/service.h"

namespace cli {
namespace {

constexpr std::size_t most_parameters = 20;

struct Draft {
  std::string name;
  std::string description;
  std::string sql;
  std::string database;
};

Draft newest_answered(const Options& options) {
  const std::string& fingerprint = options.audit.as_query;
  Draft draft{"query_" + fingerprint.substr(0, 8), "Say what this answers."};
  std::string named_tool;
  read_audit_trail(options, [&](const StoredEvent& event) {
    if (!event.is_call() || event.is_plan || !event.error.empty()) return true;
    if (event.tool == "run_select") {
      draft.sql = base::trimmed(event.sql);
      draft.database = event.database;
      if (!event.question.empty()) draft.description = base::abbreviate(event.question, 500);
    } else {
      named_tool = event.tool;
    }
    return true;
  });
  if (!draft.sql.empty()) return draft;
  throw std::runtime_error(printable(named_tool.empty()
                                         ? "no answered call has the fingerprint " + fingerprint + "; --top lists them"
                                         : fingerprint + " is already the query " + named_tool));
}

// A JSON string is also one in YAML.
std::string yaml_string(const std::string& text) { return printable(base::compact(base::Json(text))); }

std::string yaml_block(const std::string& text) {
  std::string block = "|-";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (printable(line) != line) return yaml_string(text);
    block += "\n      " + line;
  }
  return block;
}

// A value that was asked for may be one tenant's own, so it goes in a comment, and not in a default that all would see.
std::string parameter_line(const std::string& name, const Constant& constant) {
  const policy::Parameter& parameter = constant.parameter;
  const std::string start = fmt::format("      - {{name: {}, type: {}", yaml_string(name), parameter.type->name);
  if (!parameter.default_value) return start + "}  # was " + printable(base::abbreviate(constant.spelling)) + '\n';
  return fmt::format("{}, minimum: {}, default: {}}}\n", start, parameter.minimum, *parameter.default_value);
}

std::string entry_for(const Draft& draft, const std::vector<Constant>& constants) {
  std::string entry = fmt::format("  - name: {}\n    description: {}\n", draft.name, yaml_string(draft.description));
  if (!constants.empty()) entry += "    parameters:\n";
  std::set<std::string> names;
  for (const Constant& constant : constants) {
    const std::string stem = constant.parameter.name.substr(0, 50) + constant.suffix;
    std::string name = stem;
    for (int number = 2; !names.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
    entry += parameter_line(name, constant);
  }
  return entry + "    sql: " + yaml_block(with_parameters(draft.sql, constants)) + '\n';
}

// Throws base::FileError.
void load_entry(const std::string& entry, const policy::Catalog& catalog) {
  const base::Yaml file = base::Yaml::parse("queries:\n" + entry, "the drafted entry");
  read_queries(file["queries"], catalog);
}

// The loader is the judge, and refuses a parameter that would choose the tenant.
bool catalog_accepts(const Draft& draft, Constant constant, const policy::Catalog& catalog) {
  constant.suffix.clear();
  try {
    load_entry(entry_for(draft, {constant}), catalog);
    return true;
  } catch (const base::FileError&) {
    return false;
  }
}

std::vector<Constant> constants_of(const policy::Statement& statement, const policy::Catalog& catalog,
                                   const base::Environment& environment) {
  const auto timeout = std::max(catalog.limits.query_timeout, std::chrono::milliseconds(5000));
  try {
    database::SchemaCache cache(catalog);
    policy::DatabaseFacts known;
    database::Pool(service::target_of(catalog, environment), 1)
        .use({database::Clock::now() + timeout, timeout}, [&](database::Connection& connection) {
          database::Transaction transaction(connection, {timeout});
          known = cache.facts_for(transaction, statement);
        });
    const policy::CheckedSelect checked(statement, catalog, std::move(known));
    return replaceable_constants(statement, &checked.resolution());
  } catch (const base::Error& error) {
    print_notice("strings stay constants, since the columns' types are not known. " + error.message);
    return replaceable_constants(statement, nullptr);
  }
}

policy::Statement statement_of(const Draft& draft, const policy::Catalog& catalog) {
  try {
    return {std::make_shared<policy::ParseTree>(draft.sql, catalog.limits.max_sql_bytes), catalog};
  } catch (const base::Error& error) {
    throw std::runtime_error("the catalog no longer allows that statement. " + printable(error.message));
  }
}

}  // namespace

void print_as_query(const Options& options) {
  settings::Configuration configuration = load_configuration(options);
  Draft draft = newest_answered(options);
  const bool has_several = configuration.catalogs.size() > 1;
  const std::string database = has_several ? draft.database : "";
  const policy::Catalog& catalog = chosen_catalog(configuration, database);
  while (std::ranges::count(catalog.queries, draft.name, &policy::NamedQuery::name) > 0) draft.name += "_2";
  std::vector<Constant> constants;
  for (Constant& constant : constants_of(statement_of(draft, catalog), catalog, options.environment)) {
    if (constants.size() < most_parameters && catalog_accepts(draft, constant, catalog))
      constants.push_back(std::move(constant));
  }
  const std::string entry = entry_for(draft, constants);
  load_entry(entry, catalog);
  if (has_several) std::cout << "  # For the catalog of " << catalog.name << ".\n";
  std::cout << "  # Paste this under `queries:` and name it. A caller wrote its description and SQL: read both first.\n"
            << entry;
}

}  // namespace cli
