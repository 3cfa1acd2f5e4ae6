#include <CLI/CLI.hpp>
#include <iostream>

#include "base/os/this_process.h"
#include "base/os/user.h"
#include "base/text.h"
#include "base/yaml.h"
#include "server/cli/commands.h"
#include "server/cli/process/exit.h"
#include "server/cli/process/log.h"
#include "server/cli/unused_flags.h"

namespace cli {
namespace {

struct Command {
  const char* name;
  const char* summary;
  ExitStatus (*run)(const Options&);
  void (*declare)(CLI::App&, Options&);
};

void declare_output(CLI::App& app, Options& options) {
  app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--demo", options.demo, "Use the sample database");
}

void declare_database(CLI::App& app, Options& options, const char* summary) {
  app.add_option("--database", options.database, summary)->type_name("NAME");
}

void declare_selection(CLI::App& app, Options& options, const std::string& when = "With --auto, ") {
  app.add_option("--schema", options.schemas, when + "list only these schemas")->type_name("NAME");
  app.add_option("--exclude", options.exclude, when + "leave out what matches, as in '*_migrations' or 'audit.*'")
      ->type_name("PATTERN");
}

void declare_init(CLI::App& app, Options& options) {
  declare_selection(app, options, "In the draft, ");
  app.add_flag("--tables", options.tables, "With --schema, list tables as well as views");
  app.add_option("--dbt", options.dbt_manifest, "Also read dbt's manifest.json")->type_name("MANIFEST");
  app.add_flag("--update", options.update, "Print the catalog again, with what is new as comments")
      ->excludes("--exclude");
  declare_database(app, options, "Connect as this database's catalog says");
}

void declare_audit(CLI::App& app, Options& options) {
  AuditOptions& audit = options.audit;
  app.add_option("--since", audit.since, "From this time: 2026-01-31, 2026-01-31T09:00Z, or 30m, 12h or 7d ago");
  app.add_option("--until", audit.until, "Before this time");
  app.add_option("--actor", audit.actor, "Only this actor's events");
  app.add_option("--tenant", audit.tenant, "Only this tenant's");
  declare_database(app, options, "Only this database's");
  app.add_option("--decision", audit.decision, "Only this decision")
      ->transform(CLI::IsMember({"ALLOWED", "POLICY_DENIED"}, CLI::ignore_case));
  app.add_option("--view", audit.view, "Only calls on this view");
  app.add_option("--source", audit.source, "Whether to read the file or the table, when both are set")
      ->check(CLI::IsMember({"file", "table"}));
  app.add_option("--file", audit.file, "Read this file, such as a rotated one")->excludes("--source");
  app.add_option("--url-env", audit.url_env, "The variable with a connection string that may read the table")
      ->excludes("--file");
  app.add_option("--limit", audit.limit, "At most this many lines")->check(CLI::PositiveNumber);
  app.add_flag("--top", audit.top, "Group by fingerprint, most frequent first");
  app.add_option("--as-query", audit.as_query, "Print this fingerprint's statement as a queries entry")
      ->excludes("--top");
  app.add_flag("--ddl", audit.ddl, "Print the SQL that creates the table and its role");
  app.add_flag("--json", options.json, "Print JSON");
}

void declare_token(CLI::App& app, Options& options) {
  using Verb = TokenOptions::Verb;
  TokenOptions& token = options.token;
  const auto add = [&](Verb verb, const char* name, const char* summary) {
    return app.add_subcommand(name, summary)->callback([&token, verb] { token.verb = verb; });
  };
  app.require_subcommand(1);
  CLI::App* create = add(Verb::create, "create", "Print a new token, and store its hash");
  create->add_option("--actor", token.actor, "Whose it is, for the limits and the audit trail")
      ->required()
      ->type_name("NAME");
  create->add_option("--tenant", token.tenant, "Whose rows it may see");
  create->add_option("--scope", token.scopes, "What it allows (default: the three read scopes)");
  create->add_option("--days", token.days, "How long it lasts")->capture_default_str()->check(CLI::Range(1, 3650));
  add(Verb::list, "list", "Print who has tokens, and until when")->add_flag("--json", options.json, "Print JSON");
  add(Verb::revoke, "revoke", "Remove every token of an actor")
      ->add_option("--actor", token.actor, "Whose")
      ->required()
      ->type_name("NAME");
}

ExitStatus demo(const Options& options) {
  Options on_demo = options;
  on_demo.demo = true;
  return serve(on_demo);
}

const std::vector<Command> commands{
    {"serve", "Speak MCP on standard input and output (the default), or over HTTP", serve,
     [](CLI::App& app, Options& options) { declare_selection(app, options); }},
    {"demo", "Serve a private PostgreSQL with sample data", demo, [](CLI::App&, Options&) {}},
    {"audit", "Search and summarise the audit trail", audit, declare_audit},
    {"call", "Call one tool", call,
     [](CLI::App& app, Options& options) {
       app.add_option("TOOL", options.tool, "Such as list_views")->required();
       app.add_option("JSON", options.arguments, "Its arguments, as one object");
       declare_database(app, options, "Which database, for a tool that takes one");
       declare_selection(app, options);
       declare_output(app, options);
     }},
    {"init", "Print a catalog drafted from the database", init, declare_init},
    {"grants", "Print the SQL that creates and confines the role", grants,
     [](CLI::App& app, Options& options) {
       app.add_option("--role", options.role, "Its name")->capture_default_str()->type_name("NAME");
       app.add_option("--action-role", options.action_role, "Also this role for actions, and their ledger")
           ->type_name("NAME");
       declare_database(app, options, "Which database, if there are several");
     }},
    {"check", "Verify the catalog and the role, and say what to fix", check,
     [](CLI::App& app, Options& options) {
       declare_database(app, options, "Only this database (default: all)");
       app.add_flag("--json", options.json, "Print JSON");
     }},
    {"registry", "Print this server's row for a platform's tool_registry", registry,
     [](CLI::App& app, Options& options) { app.add_flag("--json", options.json, "Print JSON"); }},
    {"query", "Run one SELECT", query,
     [](CLI::App& app, Options& options) {
       app.add_option("SQL", options.sql, "Put -- before SQL that starts with a comment")->required();
       declare_database(app, options, "Which database (default: the first)");
       declare_selection(app, options);
       declare_output(app, options);
       app.add_flag("--csv", options.csv, "Print the rows as CSV")->excludes("--json");
     }},
    {"ask", "Answer a question in plain language, through the catalog's model", ask,
     [](CLI::App& app, Options& options) {
       app.add_option("QUESTION", options.question, "In quotes, and in any language")->required();
       declare_output(app, options);
     }},
    {"eval", "Score the model on golden questions", eval,
     [](CLI::App& app, Options& options) {
       app.add_option("FILE", options.eval.file, "The questions, in YAML")->required();
       app.add_flag("--no-model", options.eval.no_model, "Run just the reference queries");
       app.add_option("--min-score", options.eval.min_score, "Fail below this share of passes (default: 1)")
           ->check(CLI::Range(0.0, 1.0));
       declare_output(app, options);
     }},
    {"config", "Print the configuration for an MCP client", config,
     [](CLI::App& app, Options& options) {
       app.add_option("CLIENT", options.client, "claude-desktop, claude-code, cursor, vscode, codex or gemini")
           ->required();
       app.add_flag("--demo", options.demo, "Launch the sample database");
       declare_selection(app, options);
       app.add_option("--name", options.name, "The entry's name, to keep several servers apart")->type_name("NAME");
       app.add_option("--url", options.url, "Connect to the server at this URL, and launch none")->type_name("URL");
     }},
    {"token", "Create, list and revoke tokens for HTTP, with no issuer", token, declare_token},
};

void suggest_command(const CLI::App& app) {
  if (!app.get_subcommands().empty() || app.remaining().empty()) return;
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.name);
  const std::string meant = base::nearest(app.remaining().front(), names);
  if (!meant.empty()) std::cerr << "Did you mean " << meant << "?\n";
}

std::vector<std::string> flags_given(const CLI::App& app) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0 && option->nonpositional()) flags.push_back(option->get_name());
  }
  for (const CLI::App* command : app.get_subcommands()) {
    for (std::string& flag : flags_given(*command)) flags.push_back(std::move(flag));
  }
  return flags;
}

ExitStatus run(int argc, char** argv) {
  CLI::App app("Lets an AI assistant answer questions from PostgreSQL, and only read.", "mcp-readonly-sql");
  Options options{.environment = os::read_environment()};
  app.set_version_flag("--version", "mcp-readonly-sql " PROGRAM_VERSION);
  app.add_option("--catalog", options.catalog, "The catalog (default: ./catalog.yaml)")->type_name("FILE");
  app.add_flag("--auto", options.automatic, "Need no catalog: serve what `init` would draft")->excludes("--catalog");
  app.add_flag("--watch", options.watch, "While serving, reload the catalog when it changes");
  app.add_option("--http", options.http, "Serve over HTTP")->type_name("HOST:PORT");
  app.add_flag("--no-auth", options.no_auth, "With --http on loopback, serve one user without tokens")->needs("--http");
  app.add_flag("--allow-actions", options.allow_actions,
               "Offer the catalog's actions, which write after a person's yes");
  app.require_subcommand(0, 1)->fallthrough();
  for (const Command& command : commands) command.declare(*app.add_subcommand(command.name, command.summary), options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return fine;
    suggest_command(app);
    return misused;
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    warn_of_unused_flags(command.name, flags_given(app), options);
    return command.run(options);
  }
  return serve(options);
}

ExitStatus report(const std::exception& error, ExitStatus status) {
  flush_log();
  std::cerr << "mcp-readonly-sql: " << error.what() << '\n';
  return status;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  using namespace cli;
  if (!os::prepare_process()) return failed;
  log_to_stderr();
  try {
    exit_now(run(argc, argv));
  } catch (const UsageError& error) {
    exit_now(report(error, misused));
  } catch (const base::FileError& error) {
    exit_now(report(error, misused));
  } catch (const std::exception& error) {
    exit_now(report(error, failed));
  }
}
