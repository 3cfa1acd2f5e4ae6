#include "server/service/failures.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/comparison.h"
#include "server/service/arguments.h"

namespace service {
namespace {

using base::Code;
using base::Error;

constexpr const char* undefined_function = "42883";

const policy::Use* use_at(std::size_t position, const std::vector<policy::Use>& uses, const policy::ParseTree& tree) {
  const auto offset = static_cast<int>(base::first_characters(tree.sql(), position - 1).size());
  const auto found = std::ranges::find(uses, offset, &policy::Use::location);
  return found == uses.end() ? nullptr : &*found;
}

// Parsing reads literals, and for a user's own type that can run their functions.
std::vector<std::string> schemas_safe_to_parse_on(const std::string& name, bool is_function,
                                                  const policy::OutsideFacts& outside) {
  std::vector<std::string> schemas;
  const auto [first, last] = (is_function ? outside.functions : outside.operators).equal_range(name);
  for (auto overload = first; overload != last; ++overload) base::add_once(schemas, overload->second.schema);
  for (const auto* overloads : {&outside.functions, &outside.operators}) {
    for (const auto& [any_name, overload] : *overloads) {
      if (overload.extension.empty() && overload.takes_own_type) std::erase(schemas, overload.schema);
    }
  }
  return schemas;
}

bool finds_every_function(database::Transaction& transaction, const std::string& sql,
                          const database::Bindings& bindings) {
  try {
    database::Pipeline pipeline(transaction.connection());
    transaction.begin_in(pipeline);
    pipeline.queue_parse("", sql, {.author = database::Author::caller}, bindings.types);
    pipeline.run();
    return true;
  } catch (const database::SqlFailure& failure) {
    if (failure.lost_connection()) throw;
    return failure.sqlstate.starts_with("42") && failure.sqlstate != undefined_function;
  }
}

bool filters_on_a_key(const policy::Resolution& resolution) {
  const auto is_key_against = [&](const policy::Node& side, const policy::Node& other) {
    const policy::Column* column = resolution.column_of(side);
    return column != nullptr && column->facts != nullptr && column->source->view != nullptr &&
           policy::is_key(*column->source->view, *column->facts) &&
           !has_node(other, [](const policy::Node& node) { return node.is("ColumnRef"); });
  };
  return has_node(*resolution.root().node, [&](const policy::Node& node) {
    return node.is("A_Expr") &&
           (is_key_against(node["lexpr"], node["rexpr"]) || is_key_against(node["rexpr"], node["lexpr"]));
  });
}

}  // namespace

void blame_the_value(database::SqlFailure& failure, const std::vector<policy::Parameter>& parameters,
                     const policy::CheckedSelect& checked, const policy::Deadline& deadline) {
  if (!failure.sqlstate.starts_with("22")) return;
  if (constexpr std::string_view binding = "unnamed portal parameter $"; failure.context.starts_with(binding)) {
    const std::size_t index = std::stoul(failure.context.substr(binding.size())) - 1;
    if (index < parameters.size()) throw invalid_argument(parameters[index]);
    const policy::Parameter& original = parameters.at(checked.copied_parameters().at(index - parameters.size()));
    throw Error(Code::invalid_argument,
                fmt::format("The argument {} does not fit its column: {}.", original.name, failure.what()),
                original.description);
  }
  if (!failure.while_parsing) return;
  if (std::string hint = hint_on_values(checked.bound(), deadline); !hint.empty()) failure.hint = std::move(hint);
}

void blame_the_allowlist(const database::SqlFailure& failure, const policy::Statement& statement,
                         const policy::CheckedSelect& checked, const database::Bindings& bindings,
                         database::SchemaCache& facts, database::Connection& connection,
                         database::Transaction::Guards guards) {
  if (failure.sqlstate != undefined_function || !failure.while_parsing || failure.position == 0) return;
  const policy::Use* call = use_at(failure.position, statement.functions, *statement.tree);
  const policy::Use* use = call != nullptr ? call : use_at(failure.position, statement.operators, *statement.tree);
  if (use == nullptr) return;

  std::vector<std::string> schemas;
  {
    database::Transaction reading(connection, {guards.timeout});
    schemas = schemas_safe_to_parse_on(use->name.name, call != nullptr, *facts.outside_facts(reading));
  }
  if (schemas.empty()) return;
  guards.search_path += ", " + policy::search_path_of(schemas);
  database::Transaction parsing(connection, std::move(guards));
  if (!finds_every_function(parsing, checked.sql_leaving_bare(use->name.name),
                            database::bindings_for(checked, bindings)))
    return;

  const char* kind = call != nullptr ? "function" : "operator";
  throw Error(Code::function_not_allowed,
              fmt::format("The {} {} exists for these types, but that overload is not allowed.", kind, use->name.name),
              fmt::format("Do without it, or ask an administrator to add it to allow.{}s in the catalog.", kind),
              failure.position);
}

void suit_the_hint(Error& error, const policy::CheckedSelect& checked) {
  if ((error.code != Code::timeout && error.code != Code::cost_exceeded) || !filters_on_a_key(checked.resolution()))
    return;
  error.hint =
      "Its filter does not narrow every view enough. Read one view at a time, and put the values that you find in the "
      "next statement. If that is as simple as it gets, an index may be missing: tell the administrator.";
}

}  // namespace service
