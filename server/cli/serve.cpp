#include <thread>

#include "base/os/standard_output.h"
#include "protocol/stdio/stdio.h"
#include "server/actions/pending_approvals.h"
#include "server/api/mcp_features.h"
#include "server/cli/process/deployment.h"
#include "server/cli/reloader.h"
#include "server/cli/serve_http.h"

namespace cli {

ExitStatus serve(const Options& options) {
  Reloader reloader(options);
  policy::Catalog catalog = load_catalog(options);
  if (!options.http.empty()) return serve_http(options, std::move(catalog), reloader);
  Deployment deployment(options, catalog);
  // The spare threads answer calls that need no connection while every one is in use.
  constexpr std::size_t spare = 4;
  const std::size_t awaiting_a_person = options.allow_actions ? service::PendingApprovals::most_per_actor : 0;
  const protocol::StdioOptions stdio{.output = os::standard_output(),
                                     .workers = catalog.connection.pool_size + spare + awaiting_a_person};
  const api::Identity user = api::Identity::local(catalog);
  api::LiveService live(std::move(catalog), {.allow_actions = options.allow_actions});
  api::McpFeatures features(live, user);
  deployment.run(
      [&](const std::stop_token& stop) {
        const std::jthread reloading([&](const std::stop_token& served) { reloader.run(live, served); });
        protocol::serve_stdio(features, stdio, stop);
      },
      [&] { reloader.request(); });
  return fine;
}

}  // namespace cli
