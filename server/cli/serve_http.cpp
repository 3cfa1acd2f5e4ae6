#include "server/cli/serve_http.h"

#include "base/log.h"
#include "base/os/thread.h"
#include "protocol/http/http_server.h"
#include "server/api/chat_routes.h"
#include "server/api/http_api.h"
#include "server/api/http_replies.h"
#include "server/api/page_routes.h"
#include "server/cli/local_service.h"

namespace cli {
namespace {

constexpr std::size_t default_calls_per_minute = 600;

base::Url address_in(const Options& options, const settings::Http& settings) {
  const std::optional<base::Url> address = base::parse_url("http://" + options.http);
  if (!address || address->target != "/" || (address->port.empty() && !options.http.ends_with(":80"))) {
    throw UsageError("--http takes HOST:PORT, such as 127.0.0.1:8080");
  }
  if (options.no_auth && !address->is_loopback())
    throw UsageError("--no-auth serves only on loopback, such as 127.0.0.1");
  if (!options.no_auth && !settings.takes_tokens()) {
    throw UsageError(
        "--http needs http.token_env, http.tokens_file or http.issuer in the catalog; for one user on loopback, add "
        "--no-auth");
  }
  return *address;
}

protocol::HttpOptions options_for(const base::Url& address) {
  const std::string& host = address.host;
  return {.host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
          .port = static_cast<std::uint16_t>(address.port.empty() ? 80 : std::stoi(address.port)),
          .workers = api::HttpApi::workers,
          .refusal = api::refusal};
}

}  // namespace

ExitStatus serve_http(const Options& options, settings::Configuration configuration, Reloader& reloader) {
  base::Url address = address_in(options, configuration.settings.http);
  const protocol::HttpOptions http = options_for(address);
  // A service outlives the shell that started it, and finishes its calls when it is stopped.
  Deployment deployment(options, configuration,
                        {.ends_with_parent = false, .grace = http.drain_timeout + std::chrono::seconds(1)});
  const settings::Http settings = options.no_auth ? settings::Http() : configuration.settings.http;

  api::Metrics metrics;
  service::Mode mode = mode_for(options);
  mode.many_actors = !options.no_auth;
  mode.default_calls_per_minute = default_calls_per_minute;
  mode.threads = {api::HttpApi::max_calls,
                  options.no_auth ? api::HttpApi::max_calls : api::HttpApi::max_calls_per_actor};
  mode.observe = [&](const service::Finished& call) { metrics.observe(call); };
  api::LiveService live(std::move(configuration), std::move(mode));
  protocol::HttpServer server(http);
  if (address.port == "0") address.port = std::to_string(server.port());
  api::Strangers strangers(live, metrics);
  api::Gate gate(settings, options.environment, address, strangers);
  api::HttpApi routes(live, gate, metrics);
  api::add_chat_routes(routes);
  api::add_page_routes(routes, gate, settings);

  if (options.no_auth) {
    base::log_warning("NO AUTHENTICATION: every user and program on this machine can query the database as {}",
                      live.current()->local_caller().actor);
  }
  base::log_info("listening on {}/mcp", address.origin());
  deployment.run(
      [&](const std::stop_token& stop) {
        const os::Thread reloading([&](const std::stop_token& served) { reloader.run(live, served); });
        const std::stop_callback on_stop(stop, [&] { routes.end_elicitations(); });
        server.run(routes, stop);
      },
      [&] { reloader.request(); });
  return fine;
}

}  // namespace cli
