#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace test::config_test {
namespace {

namespace fs = std::filesystem;

const std::string catalog =
    "version: 1\nconnection: {url_env: SHOP_URL}\ntenant: {env: SHOP}\nviews: [{name: agent.orders}]\n";

// Starts `program` in place of the one that was built, with no variables but these.
Program::Options only(const Environment& variables, const fs::path& folder,
                      const std::string& program = test::program_path) {
  std::vector<std::string> parent{"/usr/bin/env", "-i"};
  for (const auto& [name, value] : variables) parent.push_back(name + '=' + value);
  parent.insert(parent.end(), {"/bin/sh", "-c", R"(shift; exec "$0" "$@")", program});
  return {.folder = folder, .parent = parent};
}

Json codex_entry(const std::string& toml) {
  std::istringstream lines(toml);
  std::string table;
  std::getline(lines, table);
  CHECK(table.starts_with("[mcp_servers.readonly-sql"));
  Json entry;
  for (std::string key, equals, value; lines >> key >> equals && std::getline(lines, value);)
    entry[key] = Json::parse(value);
  return entry;
}

Json entry_in(const std::string& output, const std::string& client) {
  if (client == "codex") return codex_entry(output);
  return Json::parse(output).at(client == "vscode" ? "servers" : "mcpServers").front();
}

// What the client would pass on, by the rules in its documentation. VS Code's user answers from `shell`.
Environment passed_on(const std::string& output, const std::string& client, const Environment& shell) {
  std::map<std::string, std::string> expansions;
  for (const auto& [name, value] : shell) {
    if (client == "claude-code" || client == "gemini") expansions["${" + name + '}'] = value;
    if (client == "cursor" || client == "vscode") expansions["${env:" + name + '}'] = value;
    if (client != "vscode") continue;
    for (const Json& input : Json::parse(output).value("inputs", Json::array())) {
      if (input["password"] == true && input["description"].get<std::string>().starts_with(name + ':')) {
        expansions["${input:" + input["id"].get<std::string>() + '}'] = value;
      }
    }
  }
  const Json entry = entry_in(output, client);
  Environment variables = entry.value("env", Environment());
  for (auto& [name, value] : variables) {
    if (expansions.contains(value)) value = expansions[value];
  }
  for (const std::string& name : entry.value("env_vars", std::vector<std::string>())) variables[name] = shell.at(name);
  return variables;
}

Json orders_seen_through(const std::string& output, const std::string& client, const Environment& shell) {
  const Json entry = entry_in(output, client);
  Program server(entry["args"].get<std::vector<std::string>>(),
                 only(passed_on(output, client, shell), "/", entry["command"]));
  server.initialize();
  const Json result = server.select("SELECT count(*) AS n FROM orders");
  server.close_input();
  CHECK(server.exit_status() == 0);
  return result.contains("rows") ? result["rows"][0]["n"] : result;
}

fs::path folder_with(const Database& database, const std::string& text, const std::string& name = "plain") {
  const fs::path folder = database.folder() / name;
  fs::create_directory(folder);
  write_file(folder / "catalog.yaml", text);
  return folder;
}

const std::vector<std::string> clients{"claude-desktop", "claude-code", "cursor", "vscode", "codex", "gemini"};

TEST_CASE("Each client's configuration launches the server, from any folder", "[config]") {
  const Database database;
  const fs::path folder = folder_with(database, catalog, R"(O'Neil's "año" \ 数据 😀)");
  fs::copy_file(test::program_path, folder / "the server");
  const Environment shell{{"SHOP_URL", database.url()}, {"SHOP", "2"}};
  for (const std::string& client : clients) {
    CAPTURE(client);
    const Finished printed = run({"config", client, "--watch"}, only(shell, folder, "./the server"));
    REQUIRE(printed.status == 0);
    CHECK(mentions(printed.log, client == "codex" ? "config.toml" : ".json"));
    const Json entry = entry_in(printed.output, client);
    CHECK(entry["command"] == (folder / "the server").string());
    CHECK(entry["args"] == Json{"serve", "--catalog", (folder / "catalog.yaml").string(), "--watch"});
    CHECK(orders_seen_through(printed.output, client, shell) == 400);
  }
}

TEST_CASE("libpq's own variables are passed on in place of a connection string", "[config]") {
  const Database database;
  const Environment shell{
      {"PGHOST", cluster().folder()}, {"PGDATABASE", database.name()}, {"PGUSER", "agent_ro"}, {"SHOP", "1"}};
  const Finished printed = run({"config", "claude-desktop"}, only(shell, folder_with(database, catalog)));
  CHECK(passed_on(printed.output, "claude-desktop", {}) == shell);
  CHECK(orders_seen_through(printed.output, "claude-desktop", {}) == 800);
}

TEST_CASE("A configuration names the variables with secrets, and shows no secret", "[config]") {
  const Database database;
  const fs::path folder = folder_with(database, catalog + "audit: {url_env: TRAIL_URL}\n");
  for (const char* url : {"postgresql://me:hunter2@db/shop", "postgresql://me:1/hunter2@x@db",
                          "postgres://db?password=hunter2", "postgres://db?user=me&pass%77ord=hunter2",
                          "host=db password = 'hunter2'", "sslpassword=hunter2", "me:hunter2@db", "hunter2"}) {
    for (const std::string& client : clients) {
      CAPTURE(url, client);
      const Finished printed =
          run({"config", client}, only({{"SHOP_URL", url}, {"TRAIL_URL", url}, {"PGPASSWORD", "hunter2"}}, folder));
      CHECK(!mentions(printed.output + printed.log, "hunter2"));
      for (const char* name : {"SHOP_URL", "TRAIL_URL", "PGPASSWORD"}) {
        CHECK(mentions(printed.output, '"' + std::string(name) + '"'));
        CHECK(mentions(printed.log, name));
      }
    }
  }
}

TEST_CASE("--demo needs no catalog and no variable", "[config]") {
  const Finished printed = run({"config", "cursor", "--demo"}, {.folder = "/"});
  CHECK(entry_in(printed.output, "cursor")["args"] == Json::array({"demo"}));
  const char* programs = std::getenv("PG_BIN");
  CHECK(orders_seen_through(printed.output, "cursor", {{"PG_BIN", programs == nullptr ? "" : programs}}) == 800);
}

TEST_CASE("A client goes by its obvious spellings, and an unknown one gets the list", "[config]") {
  const auto printed = [](const std::string& client) { return run({"config", client, "--demo"}); };
  CHECK(mentions(printed("VS Code").log, ".vscode"));
  CHECK(mentions(printed("Claude_Desktop").log, "claude_desktop_config.json"));
  CHECK(mentions(printed("gemini-cli").log, ".gemini"));
  for (const char* unknown : {"claude", "emacs", "_"}) {
    const Finished refused = printed(unknown);
    CHECK(refused.status == 2);
    CHECK(refused.output.empty());
    CHECK(mentions(refused.log, "claude-desktop, claude-code, cursor, vscode, codex, gemini"));
  }
}

TEST_CASE("No configuration is printed that could not work", "[config]") {
  const Database database;
  const auto status = [&](const std::string& client, const std::string& text, const std::string& folder) {
    const Finished finished = run({"config", client}, {.folder = folder_with(database, text, folder)});
    CHECK(finished.output.empty() == (finished.status != 0));
    return finished.status;
  };
  CHECK(status("cursor", "version: 2", "plain") == 2);
  CHECK(status("cursor", catalog, "${HOME}") == 1);
  CHECK(status("cursor", catalog, "$HOME") == 0);
  CHECK(status("gemini", catalog, "$HOME") == 1);
  CHECK(status("codex", catalog, "not \xFF UTF-8") == 1);
}

}  // namespace
}  // namespace test::config_test
