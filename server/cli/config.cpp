#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>

#include "base/json.h"
#include "base/os/conventions.h"
#include "base/text.h"
#include "server/cli/launch.h"
#include "server/cli/process/terminal.h"
#include "server/cli/remote.h"

namespace cli {
namespace {

using base::Json;
using Variable = Launch::Variable;

template <class Spell>
Json server_entry(const Launch& launch, Json entry, const Spell& spell) {
  entry["command"] = launch.command;
  entry["args"] = launch.arguments;
  for (const Variable& variable : launch.variables) entry["env"][variable.name] = spell(variable);
  return {{launch.name, entry}};
}

const Json untyped = Json::object();
const Json typed = {{"type", "stdio"}};

std::string as_in_a_shell(const Variable& variable) { return "${" + variable.name + '}'; }
std::string from_environment(const Variable& variable) { return "${env:" + variable.name + '}'; }
std::string value_or_blank(const Variable& variable) {
  return variable.public_value.empty() ? '<' + variable.meaning + '>' : variable.public_value;
}

std::string mcp_servers(const Json& servers) { return base::indented({{"mcpServers", servers}}); }

std::string for_claude_desktop(const Launch& launch) {
  return mcp_servers(server_entry(launch, untyped, value_or_blank));
}
std::string for_claude_code(const Launch& launch) { return mcp_servers(server_entry(launch, typed, as_in_a_shell)); }
std::string for_cursor(const Launch& launch) { return mcp_servers(server_entry(launch, typed, from_environment)); }
std::string for_gemini(const Launch& launch) { return mcp_servers(server_entry(launch, untyped, as_in_a_shell)); }

// VS Code prompts for a secret that is listed among its inputs.
std::string as_input(const std::string& server, const Variable& variable, Json& inputs) {
  const std::string id = server + '-' + variable.name;
  inputs.push_back({{"type", "promptString"},
                    {"id", id},
                    {"description", variable.name + ": " + variable.meaning},
                    {"password", true}});
  return "${input:" + id + '}';
}

std::string vscode_file(const Json& servers, const Json& inputs) {
  Json file = {{"servers", servers}};
  base::set_unless_empty(file, "inputs", inputs);
  return base::indented(file);
}

std::string for_vscode(const Launch& launch) {
  Json inputs = Json::array();
  const Json servers = server_entry(launch, typed, [&](const Variable& variable) {
    return variable.is_secret ? as_input(launch.name, variable, inputs) : from_environment(variable);
  });
  return vscode_file(servers, inputs);
}

// Without control characters, JSON's strings and arrays are TOML's too.
std::string for_codex(const Launch& launch) {
  std::string table = fmt::format("[mcp_servers.{}]\ncommand = {}\nargs = {}\n", launch.name,
                                  base::compact(Json(launch.command)), base::compact(Json(launch.arguments)));
  Json names = Json::array();
  for (const Variable& variable : launch.variables) names.push_back(variable.name);
  if (!names.empty()) table += "env_vars = " + base::compact(names) + '\n';
  return table + "startup_timeout_sec = 60";  // The demo can outlast the default of 10.
}

template <class Spell>
Json remote_entry(const Remote& remote, Json entry, const Spell& spell) {
  if (remote.token) entry["headers"]["Authorization"] = "Bearer " + spell(*remote.token);
  return {{remote.name, entry}};
}

// Its file can only launch programs, so it launches a bridge, which expands the header. On Windows it splits an
// argument at a space.
std::string remote_for_claude_desktop(const Remote& remote) {
  Json entry = {{"command", "npx"}, {"args", {"-y", "mcp-remote", remote.url}}};
  if (remote.is_exposed) entry["args"].push_back("--allow-http");
  if (remote.token) {
    entry["args"].insert(entry["args"].end(), {"--header", "Authorization:${AUTH_HEADER}"});
    entry["env"]["AUTH_HEADER"] = "Bearer <" + remote.token->name + '>';
  }
  return mcp_servers({{remote.name, entry}});
}

std::string remote_for_claude_code(const Remote& remote) {
  return mcp_servers(remote_entry(remote, {{"type", "http"}, {"url", remote.url}}, as_in_a_shell));
}
std::string remote_for_cursor(const Remote& remote) {
  return mcp_servers(remote_entry(remote, {{"url", remote.url}}, from_environment));
}
std::string remote_for_gemini(const Remote& remote) {
  return mcp_servers(remote_entry(remote, {{"httpUrl", remote.url}}, as_in_a_shell));
}

std::string remote_for_vscode(const Remote& remote) {
  Json inputs = Json::array();
  const Json servers = remote_entry(remote, {{"type", "http"}, {"url", remote.url}},
                                    [&](const Variable& token) { return as_input(remote.name, token, inputs); });
  return vscode_file(servers, inputs);
}

std::string remote_for_codex(const Remote& remote) {
  const std::string table = fmt::format("[mcp_servers.{}]\nurl = {}", remote.name, base::compact(Json(remote.url)));
  return remote.token ? table + "\nbearer_token_env_var = " + base::compact(Json(remote.token->name)) : table;
}

struct Client {
  enum class Values { from_environment, secrets_prompted, written_out };

  std::string_view name;
  std::array<std::string_view, 2> other_spellings;  // As `squeeze` leaves them.
  std::string (*format)(const Launch&);
  std::string (*format_remote)(const Remote&);
  std::string_view place;    // For `in_this_system`.
  std::string_view expands;  // What starts a variable, even inside a path.
  Values values = Values::from_environment;
};

constexpr std::array<Client, 6> clients = {{
    {"claude-desktop",
     {"desktop", "claudeapp"},
     for_claude_desktop,
     remote_for_claude_desktop,
     "{settings}/Claude/claude_desktop_config.json (Settings > Developer > Edit Config), and restart Claude Desktop",
     "",
     Client::Values::written_out},
    {"claude-code", {"claudecli"}, for_claude_code, remote_for_claude_code, ".mcp.json in the project's folder", "${"},
    {"cursor",
     {"cursoride"},
     for_cursor,
     remote_for_cursor,
     "{home}/.cursor/mcp.json, or .cursor/mcp.json for one project",
     "${"},
    {"vscode",
     {"visualstudiocode", "copilot"},
     for_vscode,
     remote_for_vscode,
     ".vscode/mcp.json, or {settings}/Code/User/mcp.json, which \"MCP: Open User Configuration\" opens",
     "${",
     Client::Values::secrets_prompted},
    {"codex", {"codexcli", "openaicodex"}, for_codex, remote_for_codex, "{home}/.codex/config.toml", ""},
    {"gemini",
     {"geminicli", "googlegemini"},
     for_gemini,
     remote_for_gemini,
     "{home}/.gemini/settings.json, or .gemini/settings.json for one project",
     "$"},
}};

std::string squeeze(std::string_view name) {
  std::string squeezed = base::ascii_lower(name);
  std::erase_if(squeezed, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return squeezed;
}

const Client& client_named(const std::string& name) {
  const std::string squeezed = squeeze(name);
  std::vector<std::string> names;
  for (const Client& client : clients) {
    if (squeezed == squeeze(client.name) || (!squeezed.empty() && base::contains(client.other_spellings, squeezed)))
      return client;
    names.emplace_back(client.name);
  }
  throw UsageError(fmt::format("unknown client \"{}\"; the clients are {}", printable(name), base::join(names)));
}

void require_writable(const std::string& path, const Client& client) {
  if (!base::is_utf8(path) || std::ranges::any_of(path, [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
    throw std::runtime_error(fmt::format("{} has a control character or is not UTF-8; rename it", printable(path)));
  }
  if (!client.expands.empty() && path.find(client.expands) != std::string::npos) {
    throw std::runtime_error(fmt::format("{} would take the {} in {} for a variable; rename it", client.name,
                                         client.expands, printable(path)));
  }
}

// Fills in this system's folders, and its kind of slash.
std::string in_this_system(std::string_view places) {
  const os::Conventions& here = os::conventions();
  std::string text = fmt::format(fmt::runtime(places), fmt::arg("home", here.home),
                                 fmt::arg("settings", here.settings_of_applications));
  std::ranges::replace(text, '/', static_cast<char>(std::filesystem::path::preferred_separator));
  return text;
}

void explain(const Variable& variable, const Client& client) {
  if (client.values == Client::Values::written_out) {
    if (!variable.public_value.empty()) return;
    const std::string advice = fmt::format(" Keep any password in {}, or use password_command.",
                                           in_this_system(os::conventions().password_file));
    std::cerr << fmt::format("Fill in {}: {}.{}\n", variable.name, variable.meaning, variable.is_secret ? advice : "");
  } else if (client.values == Client::Values::secrets_prompted && variable.is_secret) {
    std::cerr << fmt::format("It will ask once for {}: {}.\n", variable.name, variable.meaning);
  } else {
    std::cerr << fmt::format("Start it with {} in its environment: {}.\n", variable.name, variable.meaning);
  }
}

void print_launch(const Launch& launch, const Client& client) {
  require_writable(launch.command, client);
  for (const std::string& argument : launch.arguments) require_writable(argument, client);

  std::cout << client.format(launch) << std::endl;
  std::cerr << "Merge this into " << in_this_system(client.place) << ".\n";
  for (const Variable& variable : launch.variables) explain(variable, client);
}

void print_remote(const Remote& remote, const Client& client) {
  std::cout << client.format_remote(remote) << std::endl;
  std::cerr << "Merge this into " << in_this_system(client.place) << ".\n";
  const bool has_bridge = client.values == Client::Values::written_out;
  if (has_bridge) std::cerr << "It connects through mcp-remote, a package on npm, and so needs Node.js.\n";
  if (!remote.token) {
    std::cerr << "The client will sign in at the catalog's issuer.\n";
  } else if (has_bridge) {
    std::cerr << fmt::format("Replace <{}> with {}.\n", remote.token->name, remote.token->meaning);
  } else {
    explain(*remote.token, client);
  }
  if (remote.is_exposed)
    std::cerr << "Over http://, anyone on the way can read the token and the rows. Use https://.\n";
}

}  // namespace

ExitStatus config(const Options& options) {
  const Client& client = client_named(options.client);
  if (options.url) {
    print_remote(remote_for(options), client);
  } else {
    print_launch(launch_for(options), client);
  }
  return fine;
}

}  // namespace cli
