#include "protocol/stdio.h"
#include "server/api/mcp_features.h"
#include "server/cli/deployment.h"

namespace cli {

ExitStatus serve(const Options& options) {
  policy::Catalog catalog = load_catalog(options);
  Deployment deployment(options, catalog);
  // The spare threads answer calls that need no connection while every one is in use.
  const protocol::StdioOptions stdio{.workers = catalog.connection.pool_size + 4};
  auto audit = service::audit_sink_for(catalog);
  api::McpFeatures features(std::make_shared<service::Service>(std::move(catalog), std::move(audit)));
  deployment.run([&](const std::stop_token& stop) { protocol::serve_stdio(features, stdio, stop); });
  return fine;
}

}  // namespace cli
