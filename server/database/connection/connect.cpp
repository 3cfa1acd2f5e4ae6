#include "server/database/connection/connect.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>

#include "base/os/child_process.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "server/database/connection/connection_string.h"

namespace database {
namespace {

using Handle = std::unique_ptr<PGconn, void (*)(PGconn*)>;

constexpr int oldest_supported_release = 14;
constexpr std::chrono::seconds time_to_wake{10};

SetupFailure bad_string(const Target& target, const std::string& problem) {
  return SetupFailure(
      fmt::format("The connection string{} {}.", target.variable.empty() ? "" : " in " + target.variable, problem));
}

ConnectionOptions options_of(const Target& target) {
  if (base::is_placeholder(target.url)) throw SetupFailure(base::unfilled(target.variable) + '.');
  if (target.needs_url && base::trimmed(target.url).empty())
    throw SetupFailure(target.variable + " is not set, or is empty.");
  std::optional<ConnectionOptions> options = parse_connection_string(target.url);
  if (!options) throw bad_string(target, why_unreadable(target.url));
  if (has_list_for_host(*options)) throw bad_string(target, why_misread(target.url, *options));
  return std::move(*options);
}

std::string run_password_command(const std::vector<std::string>& command) {
  os::ChildProcess::Result result;
  try {
    result = os::ChildProcess(command, {}).finish(std::chrono::seconds(30));
  } catch (const std::exception& error) {
    throw ConnectFailure(std::string("password_command cannot be started: ") + error.what());
  }
  if (!result.succeeded) throw ConnectFailure("password_command failed, or took over 30 s; run it by hand to see why");
  return result.output.substr(0, result.output.find_first_of("\r\n"));
}

// `start` is PQconnectdbParams or PQconnectStartParams.
Handle handle_for(const ConnectionOptions& options, PGconn* (*start)(const char* const*, const char* const*, int)) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : options) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  return {start(keywords.data(), values.data(), 0), PQfinish};
}

// With what the service file and the PG* variables add. libpq tells that only of a connection, so this starts one that
// an invalid option stops before it reaches any host.
ConnectionOptions in_effect(ConnectionOptions options, const base::Environment& environment) {
  options["target_session_attrs"] = "invalid";
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> all(
      PQconninfo(handle_for(options, PQconnectStartParams).get()), PQconninfoFree);
  for (const PQconninfoOption* option = all.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    const bool is_inherited =
        option->envvar != nullptr && !options.contains(option->keyword) && environment[option->envvar] == option->val;
    if (is_inherited && base::is_placeholder(option->val)) throw SetupFailure(base::unfilled(option->envvar) + '.');
    options[option->keyword] = option->val;
  }
  return options;
}

// libpq gives each host this long, in whole seconds. A silent host must leave time for the next.
std::chrono::seconds timeout_for_each(const Target& target, const std::string& hosts) {
  const auto count = std::ranges::count(hosts, ',') + 1;
  if (!target.connect_timeout) return count == 1 ? time_to_wake : target.timeout_per_host;
  return std::max(std::chrono::ceil<std::chrono::seconds>(*target.connect_timeout / count), std::chrono::seconds(1));
}

void refuse_if_too_old(const PGconn* handle) {
  const int version = PQserverVersion(handle);
  if (version / 10000 >= oldest_supported_release) return;
  const int minor = version >= 100000 ? version % 10000 : version / 100 % 100;
  throw SetupFailure(fmt::format("The database runs PostgreSQL {}.{}, and this server needs PostgreSQL {} or later.",
                                 version / 10000, minor, oldest_supported_release));
}

}  // namespace

std::unique_ptr<Connection> connect(const Target& target) {
  const ConnectionOptions written = options_of(target);
  ConnectionOptions options = written;
  options.emplace("fallback_application_name", "mcp-readonly-sql");
  options["client_encoding"] = "UTF8";
  if (!target.password_command.empty()) options["password"] = run_password_command(target.password_command);

  ConnectionOptions effective = in_effect(options, target.environment);
  // An older libpq looks for a file of that name, and unless sslmode demands one, goes on without verifying.
  if (effective["sslrootcert"] == "system" && PQlibVersion() < 160000) {
    throw SetupFailure(
        fmt::format("sslrootcert=system needs libpq 16, and this is libpq {}. Write sslmode=verify-full, and for "
                    "sslrootcert the file of trusted certificates, such as /etc/ssl/certs/ca-certificates.crt.",
                    PQlibVersion() / 10000));
  }
  if (target.connect_timeout || effective["connect_timeout"].empty()) {
    const std::string hosts = effective[effective["host"].empty() ? "hostaddr" : "host"];
    options["connect_timeout"] = std::to_string(timeout_for_each(target, hosts).count());
  }

  // Firewalls forget a silent connection after a few minutes.
  if (effective["keepalives_idle"].empty()) options["keepalives_idle"] = "60";

  Handle handle = handle_for(options, PQconnectdbParams);
  if (PQstatus(handle.get()) == CONNECTION_OK) {
    refuse_if_too_old(handle.get());
    return std::make_unique<Connection>(handle.release());
  }
  if (const std::string problem = why_misread(target.url, written); !problem.empty()) throw bad_string(target, problem);
  std::string message = PQerrorMessage(handle.get());
  message.erase(message.find_last_not_of('\n') + 1);
  if (target.url.empty()) {
    message += " (no connection string is set" + (target.variable.empty() ? "" : " in " + target.variable) +
               ", so libpq used its defaults)";
  }
  throw ConnectFailure(message);
}

}  // namespace database
