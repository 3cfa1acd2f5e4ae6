#include "server/cli/reloader.h"

#include <spdlog/spdlog.h>

#include "server/cli/process/deployment.h"

namespace cli {
namespace {

auto fields_of(const policy::HttpSettings& http) {
  return std::tie(http.resource, http.issuer, http.jwks_url, http.allow_plain_issuer, http.client_id);
}

}  // namespace

Reloader::Reloader(Options options) : options_(std::move(options)) {
  if (!options_.watch) return;
  if (uses_built_in_catalog(options_)) throw UsageError("the demo's catalog is built in; --watch needs --catalog FILE");
  watch_.emplace(catalog_path(options_));
}

void Reloader::run(api::LiveService& live, const std::stop_token& stop) {
  while (wait_until_due(stop)) {
    try {
      reload(live);
    } catch (const std::exception& error) {
      spdlog::error("the catalog was not reloaded, and the last good one stays in force: {}", error.what());
    }
  }
}

void Reloader::request() {
  const std::lock_guard lock(mutex_);
  requested_ = true;
  woken_.notify_one();
}

bool Reloader::wait_until_due(const std::stop_token& stop) {
  const auto take_request = [this] { return std::exchange(requested_, false); };
  while (!stop.stop_requested()) {
    if (watch_ && watch_->poll()) return true;
    std::unique_lock lock(mutex_);
    if (watch_ ? woken_.wait_for(lock, stop, os::FileWatch::poll_interval, take_request)
               : woken_.wait(lock, stop, take_request)) {
      return true;
    }
  }
  return false;
}

void Reloader::reload(api::LiveService& live) {
  if (watch_) watch_->mark();
  // A pipe has nothing more to give, and standard input belongs to the client.
  if (const std::filesystem::path path = catalog_path(options_);
      !uses_built_in_catalog(options_) && !is_regular_file(path)) {
    throw std::runtime_error(path.string() + " is missing, or is not a regular file");
  }
  policy::Catalog catalog = load_catalog(options_);
  if (watch_ && watch_->changed_since_mark()) return;  // The watch will bring us back.
  std::shared_ptr<service::Service> in_force = live.current();
  if (!options_.http.empty() && fields_of(catalog.http) != fields_of(in_force->catalog().http)) {
    throw std::runtime_error("a change to the section http needs a restart");
  }
  // Any other variable would lead away from the demo's server, perhaps to a real one.
  if (options_.demo) {
    catalog.connection.url_env = in_force->catalog().connection.url_env;
    catalog.action_connection.url_env = in_force->catalog().action_connection.url_env;
  }
  const std::string contents = fmt::format("views: {}, queries: {}", catalog.views.size(), catalog.queries.size());
  in_force.reset();  // Or its connections would stay open while clients are told.
  live.replace(std::move(catalog));
  spdlog::info("reloaded the catalog ({})", contents);
}

}  // namespace cli
