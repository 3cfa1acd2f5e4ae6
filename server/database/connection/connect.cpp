#include "server/database/connection/connect.h"

#include <libpq-fe.h>

#include <cstdlib>
#include <map>

#include "base/os/child_process.h"

namespace database {
namespace {

using Options = std::map<std::string, std::string>;

constexpr std::string_view encoding_advice =
    "libpq's own message is withheld, as it may quote the password. In a URI, write a password's @ as %40, / as %2F, "
    "% as %25 and a space as %20; in key=value form, put it in single quotes";

Options parse(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(PQconninfoParse(url.c_str(), nullptr),
                                                                              PQconninfoFree);
  if (!parsed) throw ConnectFailure("the connection string is malformed; " + std::string(encoding_advice));
  Options options;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  return options;
}

// An unescaped @ or / in a URI's password still parses, with pieces of it in the host, port or database.
bool password_may_have_spilled(const Options& options) {
  for (const auto& [keyword, value] : options) {
    if (keyword == "port" && value.find_first_not_of("0123456789,") != std::string::npos) return true;
    if (keyword != "user" && keyword != "password" && value.find('@') != std::string::npos) return true;
  }
  return false;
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

}  // namespace

bool ConnectFailure::is_connection_limit() const {
  const std::string_view message = what();
  return message.find("too many c") != std::string_view::npos ||
         message.find("connection slots") != std::string_view::npos;
}

std::unique_ptr<Connection> connect(const Target& target) {
  Options options = parse(target.url);
  options.emplace("connect_timeout", std::to_string(target.timeout_per_host.count()));
  options.emplace("fallback_application_name", "mcp-readonly-sql");
  options["client_encoding"] = "UTF8";
  if (!target.password_command.empty()) options["password"] = run_password_command(target.password_command);

  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : options) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle(PQconnectdbParams(keywords.data(), values.data(), 0), PQfinish);
  if (PQstatus(handle.get()) == CONNECTION_OK) return std::make_unique<Connection>(handle.release());
  if (password_may_have_spilled(options)) {
    throw ConnectFailure("the connection string has a stray @ or a port that is no number; " +
                         std::string(encoding_advice));
  }
  std::string message = PQerrorMessage(handle.get());
  message.erase(message.find_last_not_of('\n') + 1);
  throw ConnectFailure(target.url.empty() ? message + " (no connection string is set, so libpq used its defaults)"
                                          : message);
}

}  // namespace database
