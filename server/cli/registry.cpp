
#include <iostream>

#include <fmt/core.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "server/cli/catalogs.h"
#include "server/service/scopes.h"

namespace cli {
namespace {

using base::Json;
namespace scope = service::scope;

Json row_for(const settings::Configuration& configuration, bool writes) {
  const settings::Settings& settings = configuration.settings;
  const policy::Catalog& catalog = configuration.catalogs.front();
  const std::string& endpoint =
      settings.registry.endpoint.empty() ? settings.http.resource : settings.registry.endpoint;
  if (endpoint.empty())
    base::log_warning("the row has no endpoint: set registry.endpoint or http.resource in the catalog");
  Json scopes{scope::list_views, scope::describe_view, scope::read};
  if (writes) scopes.push_back(scope::act);
  return {{"technical_name", "mcp-readonly-sql"},
          {"visible_name", settings.registry.visible_name},
          {"type", "mcp_http"},
          {"transport", "oauth"},
          {"endpoint", endpoint.empty() ? Json() : Json(endpoint)},
          {"state", "active"},
          {"risk_level", writes ? "WRITE" : "READ_ONLY"},
          {"required_scopes", scopes},
          {"max_rows", catalog.limits.max_rows},
          {"query_timeout_ms", catalog.limits.query_timeout.count()},
          {"response_size_limit_bytes", catalog.limits.response_bytes},
          {"reject_multi_statement", true},
          {"requires_human_confirmation", writes}};
}

std::string literal_of(const Json& value) {
  if (value.is_string()) return policy::quote_literal(value.get<std::string>());
  if (!value.is_array()) return base::compact(value);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(literal_of(item));
  return "ARRAY[" + base::join(items) + ']';
}

std::string upsert_of(const Json& row) {
  std::vector<std::string> columns;
  std::vector<std::string> values;
  std::vector<std::string> updates;
  for (const auto& field : row.items()) {
    if (!columns.empty()) updates.push_back(fmt::format("{0} = EXCLUDED.{0}", field.key()));
    columns.push_back(field.key());
    values.push_back(literal_of(field.value()));
  }
  return fmt::format(
      "INSERT INTO tool_registry (\n  {})\nVALUES (\n  {})\nON CONFLICT (technical_name) DO UPDATE SET\n  {};",
      base::join(columns, ",\n  "), base::join(values, ",\n  "), base::join(updates, ",\n  "));
}

}  // namespace

ExitStatus registry(const Options& options) {
  const Json row = row_for(load_configuration(options), options.allow_actions);
  std::cout << (options.json ? base::compact(row) : upsert_of(row)) << '\n';
  return fine;
}

}  // namespace cli
