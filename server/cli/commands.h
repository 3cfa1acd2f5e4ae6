// One function for each command, each in a file of its own. They return the exit status.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/environment.h"

namespace cli {

enum ExitStatus { fine = 0, failed = 1, misused = 2 };

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct AuditOptions {
  std::string since;
  std::string until;
  std::string actor;
  std::string tenant;
  std::string decision;
  std::string view;
  std::string source;
  std::string file;
  std::string url_env;
  std::size_t limit = 0;
  bool top = false;
  std::string as_query;
  bool ddl = false;
};

struct EvalOptions {
  std::string file;
  bool no_model = false;
  double min_score = 1;
};

struct TokenOptions {
  enum class Verb { create, list, revoke };

  Verb verb = Verb::list;
  std::string actor;
  std::optional<std::string> tenant;
  std::vector<std::string> scopes;
  int days = 90;
};

struct Options {
  base::Environment environment;
  std::string catalog;  // Empty for the default.
  std::string database;
  std::string name;                // Of the entry in a client's configuration.
  std::optional<std::string> url;  // Of a server that the client reaches over HTTP.
  AuditOptions audit;
  EvalOptions eval;
  TokenOptions token;
  std::string question;
  bool demo = false;
  bool json = false;
  bool csv = false;
  bool watch = false;
  std::string http;
  bool no_auth = false;
  bool allow_actions = false;
  std::string client;
  std::string tool;
  std::string arguments = "{}";
  std::string sql;
  std::vector<std::string> schemas;
  std::vector<std::string> exclude;
  bool tables = false;
  bool automatic = false;  // No catalog is read: one is drafted.
  bool update = false;
  std::string dbt_manifest;
  std::string role = "agent_ro";
  std::string action_role;
};

ExitStatus serve(const Options& options);
ExitStatus audit(const Options& options);
ExitStatus init(const Options& options);
ExitStatus grants(const Options& options);
ExitStatus check(const Options& options);
ExitStatus call(const Options& options);
ExitStatus query(const Options& options);
ExitStatus config(const Options& options);
ExitStatus ask(const Options& options);
ExitStatus eval(const Options& options);
ExitStatus registry(const Options& options);
ExitStatus token(const Options& options);

}  // namespace cli
