#include "policy/load/catalog_file.h"

#include <fmt/core.h>

#include "base/placeholder.h"
#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/load/catalog_sections.h"
#include "policy/parse/parse_tree.h"

namespace policy {
namespace {

using base::Yaml;

void read_count(const Yaml& value, std::size_t& count, std::int64_t least, std::int64_t most) {
  if (value) count = static_cast<std::size_t>(value.integer(least, most));
}

ConnectionSettings read_connection(const Yaml& section, const FilePlace& place) {
  section.expect_keys(
      {"url_env", "password_command", "pool_size", "connect_timeout_ms", "idle_timeout_ms", "max_lag_ms"});
  ConnectionSettings settings;
  settings.url_env = read_variable(section["url_env"], settings.url_env);
  settings.password_command = section["password_command"].texts();
  if (auto& command = settings.password_command;
      !command.empty() && std::filesystem::path(command[0]).has_parent_path()) {
    command[0] = place.resolve(command[0]).string();
  }
  read_count(section["pool_size"], settings.pool_size, 1, 256);
  if (const Yaml& timeout = section["connect_timeout_ms"]) {
    settings.connect_timeout = std::chrono::milliseconds(timeout.integer(1, 3'600'000));
  }
  if (const Yaml& timeout = section["idle_timeout_ms"]) {
    settings.idle_timeout = std::chrono::milliseconds(timeout.integer(1, 86'400'000));
  }
  if (const Yaml& lag = section["max_lag_ms"])
    settings.max_lag = std::chrono::milliseconds(lag.integer(1, 604'800'000));
  return settings;
}

Limits read_limits(const Yaml& section) {
  section.expect_keys({"max_rows", "query_timeout_ms", "response_size_limit_bytes", "max_cell_chars", "max_cost",
                       "max_sql_bytes", "calls_per_minute"});
  Limits limits;
  read_count(section["max_rows"], limits.max_rows, 1, 1'000'000'000);
  read_count(section["response_size_limit_bytes"], limits.response_bytes, 512, 1 << 30);
  read_count(section["max_cell_chars"], limits.max_cell_chars, 1, 1 << 30);
  read_count(section["max_sql_bytes"], limits.max_sql_bytes, 1, longest_parsable_sql);
  if (const Yaml& timeout = section["query_timeout_ms"]) {
    limits.query_timeout = std::chrono::milliseconds(timeout.integer(1, 86'400'000));
  }
  if (const Yaml& cost = section["max_cost"]) limits.max_cost = cost.positive_number();
  if (const Yaml& rate = section["calls_per_minute"])
    read_count(rate, limits.calls_per_minute.emplace(), 0, 1'000'000'000);
  return limits;
}

ResultSettings read_results(const Yaml& section) {
  section.expect_keys({"timezone", "row_format"});
  ResultSettings settings;
  if (const Yaml& zone = section["timezone"]) {
    settings.timezone = zone.text();
    // PostgreSQL would take "+02:00" or "UTC+2" by POSIX's rule, as two hours west.
    const bool is_offset = !base::contains(zone.text(), '/') && zone.text().find_first_of("+-") != std::string::npos;
    if (is_offset || !is_word(zone.text(), "/+-"))
      zone.fail("\"timezone\" must name a zone, such as UTC or Europe/Madrid");
  }
  if (const Yaml& format = section["row_format"]) {
    if (!base::is_any_of(format.text(), {"objects", "arrays"})) format.fail("\"row_format\" is one of objects, arrays");
    settings.rows_as_arrays = format.text() == "arrays";
  }
  return settings;
}

TenantSettings read_tenant(const Yaml& section) {
  section.expect_keys({"setting", "env", "claim", "json_key"});
  TenantSettings settings;
  if (const Yaml& setting = section["setting"]) {
    // Without a dot it would be one of PostgreSQL's own settings, such as `role`.
    if (!is_word(setting.text(), ".") || !base::contains(setting.text(), '.')) {
      setting.fail("\"setting\" must be a custom setting with a dot, such as app.tenant_id");
    }
    settings.setting = setting.text();
  }
  settings.env = read_variable(section["env"], settings.env);
  if (section["claim"]) settings.claim = section["claim"].one_or_more_texts();
  settings.json_key = section["json_key"].text();
  return settings;
}

std::string read_database_name(const Yaml& value) {
  constexpr std::size_t longest_name = 64;
  if (value && (!is_word(value.text(), "-") || value.text()[0] == '_' || value.text().size() > longest_name)) {
    value.fail(fmt::format("a database's name has up to {} of A-Z, a-z, 0-9, _ and -, a letter first", longest_name));
  }
  return value.text();
}

Name read_operator(const Yaml& item) {
  const std::string& text = item.text();
  const std::size_t dot = text.rfind('.');
  const std::optional<Name> schema = parse_name(text.substr(0, dot));
  if (dot == std::string::npos || dot + 1 == text.size() || !schema || !schema->schema.empty() ||
      text.find_first_not_of("+-*/<>=~!@#%^&|`?", dot + 1) != std::string::npos) {
    item.fail("an operator is its schema, a dot and its symbol, as in \"public.%\"");
  }
  return {schema->name, text.substr(dot + 1)};
}

Allowances read_allowances(const Yaml& section) {
  section.expect_keys({"functions", "types", "operators"});
  Allowances allow;
  for (const Yaml& item : section["functions"].items()) {
    allow.functions.push_back(read_qualified(item));
    if (escapes_the_validator(allow.functions.back().name)) {
      item.fail(item.text() + " can never be allowed: it changes settings or reads what the validator cannot see");
    }
  }
  for (const Yaml& item : section["types"].items()) allow.types.push_back(read_qualified(item));
  for (const Yaml& item : section["operators"].items()) allow.operators.push_back(read_operator(item));
  return allow;
}

std::vector<AcceptedFinding> read_accepted_findings(const Yaml& section) {
  section.expect_keys({"accept"});
  std::vector<AcceptedFinding> accepted;
  for (const Yaml& entry : section["accept"].items()) {
    entry.expect_keys({"code", "subject", "reason"});
    accepted.push_back(
        {entry.required("code").text(), entry.required("subject").text(), entry.required("reason").text()});
  }
  return accepted;
}

}  // namespace

bool is_word(std::string_view text, std::string_view also) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || base::contains(also, c);
  });
}

Name read_name(const Yaml& value) {
  std::optional<Name> name = parse_name(value.text());
  if (!name) {
    value.fail(
        "write the name as in SQL, schema.name, each part at most 63 characters. A part with spaces or "
        "symbols needs double quotes: agent.\"Sales 2026\"");
  }
  return std::move(*name);
}

Name read_qualified(const Yaml& value) {
  Name name = read_name(value);
  if (name.schema.empty()) value.fail(fmt::format("add the schema, as in public.{}", quote_name(name)));
  return name;
}

std::string read_variable(const Yaml& value, std::string fallback) {
  if (!value) return fallback;
  if (!is_word(value.text())) {
    value.fail(
        fmt::format("\"{}\" takes the name of an environment variable, such as DATABASE_URL, with no $. "
                    "Put the connection string or secret in that variable, not in this file",
                    value.key()));
  }
  return value.text();
}

Catalog load_catalog(const Yaml& file, const FilePlace& place, std::vector<std::string_view> other_keys) {
  if (const Yaml& version = file["version"]; version && version.text() != "1")
    version.fail("this release reads catalogs of version 1");
  other_keys.insert(other_keys.begin(), {"version", "name", "description", "connection", "limits", "results", "tenant",
                                         "undecided_tenant", "allow", "views", "mask_key_env", "exclude", "metrics",
                                         "queries", "free_form_sql", "action_connection", "actions", "check"});
  file.expect_keys(other_keys);
  file.required("version");
  Catalog catalog{.name = read_database_name(file["name"]),
                  .description = file["description"].text(),
                  .connection = read_connection(file["connection"], place),
                  .limits = read_limits(file["limits"]),
                  .results = read_results(file["results"]),
                  .allow = read_allowances(file["allow"]),
                  .mask_key_env = read_variable(file["mask_key_env"]),
                  .exclude = file["exclude"].texts(),
                  .action_connection = read_action_connection(file["action_connection"])};
  if (std::string key = place.environment[catalog.mask_key_env]; !base::is_placeholder(key)) {
    catalog.mask_key = std::move(key);
  }
  // An empty `tenant:` still asks for isolation.
  if (file.has("tenant")) catalog.tenant = read_tenant(file["tenant"]);
  if (file.has("undecided_tenant")) {
    if (catalog.tenant) file["undecided_tenant"].fail("the catalog has a tenant now, so remove \"undecided_tenant\"");
    catalog.undecided_tenant = file["undecided_tenant"].texts();
  }
  read_views(file.required("views"), catalog);
  read_metrics(file, catalog);
  catalog.queries = read_queries(file["queries"], catalog);
  catalog.actions = read_actions(file["actions"], catalog);
  catalog.accepted_findings = read_accepted_findings(file["check"]);
  if (const Yaml& free_form = file["free_form_sql"]) {
    catalog.free_form_sql = free_form.boolean();
    if (!catalog.free_form_sql && catalog.queries.empty() && catalog.metrics.empty())
      free_form.fail("without free-form SQL, metrics or queries there is no tool");
  }
  return catalog;
}

}  // namespace policy
