#include <thread>

#include "protocol/stdio.h"
#include "server/api/mcp_features.h"
#include "server/cli/deployment.h"
#include "server/cli/reloader.h"

namespace cli {

ExitStatus serve(const Options& options) {
  Reloader reloader(options);
  policy::Catalog catalog = load_catalog(options);
  Deployment deployment(options, catalog);
  // The spare threads answer calls that need no connection while every one is in use.
  const protocol::StdioOptions stdio{.workers = catalog.connection.pool_size + 4};
  api::LiveService live(std::move(catalog));
  api::McpFeatures features(live);
  deployment.run(
      [&](const std::stop_token& stop) {
        const std::jthread reloading([&](const std::stop_token& served) { reloader.run(live, served); });
        protocol::serve_stdio(features, stdio, stop);
      },
      [&] { reloader.request(); });
  return fine;
}

}  // namespace cli
