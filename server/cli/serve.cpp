#include "base/os/standard_output.h"
#include "base/os/thread.h"
#include "protocol/stdio/stdio.h"
#include "server/actions/pending_approvals.h"
#include "server/api/mcp_features.h"
#include "server/cli/local_service.h"
#include "server/cli/reloader.h"
#include "server/cli/serve_http.h"

namespace cli {
namespace {

// With one database, further calls queue without a thread. Several each need a queue of their own.
std::size_t threads_for_calls(const std::vector<policy::Catalog>& catalogs) {
  constexpr std::size_t waiting_for_each = 32;
  std::size_t largest_pool = 0;
  for (const policy::Catalog& catalog : catalogs) largest_pool = std::max(largest_pool, catalog.connection.pool_size);
  return catalogs.size() == 1 ? largest_pool : catalogs.size() * (largest_pool + waiting_for_each);
}

}  // namespace

ExitStatus serve(const Options& options) {
  Reloader reloader(options);
  settings::Configuration configuration = reloader.load();
  if (!options.http.empty()) return serve_http(options, std::move(configuration), reloader);
  Deployment deployment(options, configuration);
  // The spare threads answer calls that need no connection while every one is in use.
  constexpr std::size_t spare = 4;
  const std::size_t for_calls = threads_for_calls(configuration.catalogs);
  const std::size_t awaiting_a_person = options.allow_actions ? actions::PendingApprovals::most_per_actor : 0;
  const protocol::StdioOptions stdio{
      .input = os::standard_input(), .output = os::standard_output(), .workers = for_calls + spare + awaiting_a_person};
  service::Mode mode = mode_for(options);
  mode.threads = {for_calls, for_calls};
  const api::Identity user;
  api::LiveService live(std::move(configuration), std::move(mode));
  api::McpFeatures features(live, user);
  deployment.run(
      [&](const std::stop_token& stop) {
        const os::Thread reloading([&](const std::stop_token& served) { reloader.run(live, served); });
        protocol::serve_stdio(features, stdio, stop);
      },
      [&] { reloader.request(); });
  return fine;
}

}  // namespace cli
