#include "server/cli/unused_flags.h"

#include <fmt/core.h>

#include <iostream>

#include "base/text.h"
#include "server/cli/catalogs.h"

namespace cli {
namespace {

using base::is_any_of;

// Each of these says when the flag has no effect, and is empty if it has one.

std::string unused_in_audit(std::string_view flag, const AuditOptions& audit) {
  if (audit.ddl) return is_any_of(flag, {"--ddl", "--catalog"}) ? "" : "with --ddl";
  if (!audit.as_query.empty() && is_any_of(flag, {"--json", "--limit"})) return "with --as-query";
  if (is_any_of(flag, {"--catalog", "--auto"}) && !audit.file.empty() && audit.as_query.empty()) return "with --file";
  return flag == "--url-env" && audit.source == "file" ? "with --source file" : "";
}

std::string unused_in(std::string_view command, std::string_view flag, const Options& options) {
  if (is_any_of(command, {"serve", "demo"})) return {};
  const std::string by_command = fmt::format("on the command {}", command);
  if (is_any_of(flag, {"--http", "--no-auth"})) {
    return by_command + (command == "config" ? ". For a server that is reached over HTTP, use --url URL" : "");
  }
  if (flag == "--watch" && command != "config") return by_command;
  if (flag == "--watch" && uses_built_in_catalog(options)) return "without a catalog file to watch";
  if (flag == "--allow-actions" && !is_any_of(command, {"call", "config", "registry"})) {
    return by_command + (command == "grants" ? ". For the role that runs actions, use --action-role NAME" : "");
  }
  if (flag == "--tables" && options.schemas.empty() && !options.update) {
    return "without --schema, as tables are then listed anyway";
  }
  return command == "audit" ? unused_in_audit(flag, options.audit) : "";
}

}  // namespace

void warn_of_unused_flags(std::string_view command, const std::vector<std::string>& given, const Options& options) {
  for (const std::string& flag : given) {
    const std::string when = unused_in(command, flag, options);
    if (!when.empty()) std::cerr << fmt::format("mcp-readonly-sql: warning: {} has no effect {}.\n", flag, when);
  }
}

}  // namespace cli
