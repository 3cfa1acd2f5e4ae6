#include "server/cli/remote.h"

#include "base/url.h"
#include "server/cli/catalogs.h"

namespace cli {

Remote remote_for(const Options& options) {
  if (options.demo || options.watch || options.allow_actions || !options.http.empty() || options.automatic ||
      !options.schemas.empty() || !options.exclude.empty()) {
    throw UsageError("with --url the client launches no server; give the server's flags to the one that runs there");
  }
  const std::string given = options.url.value_or("");
  const std::optional<base::Url> url = base::parse_url(given);
  // Clients expand a $, and a query is where a token would be written out.
  if (!url || given.find_first_of("?$") != std::string::npos) {
    throw UsageError("--url takes the server's URL, such as https://sql.example/mcp, with no user, password, ? or $");
  }
  settings::Http http;
  if (!options.catalog.empty() || exists(catalog_path(options))) http = load_configuration(options).settings.http;

  Remote remote{.name = entry_name(options),
                .url = url->target == "/" ? url->origin() + "/mcp" : given,
                .is_exposed = !url->is_secure && !url->is_loopback()};
  if (http.issuer.empty() || http.has_own_tokens()) {
    remote.token = Launch::Variable{http.token_env.empty() ? "MCP_TOKEN" : http.token_env, "your token for the server"};
  }
  return remote;
}

}  // namespace cli
