#include "server/cli/reloader.h"

#include "base/log.h"
#include "base/os/this_process.h"
#include "server/cli/catalogs.h"

namespace cli {

Reloader::Reloader(Options options) : options_(std::move(options)) {
  if (options_.watch && uses_built_in_catalog(options_)) {
    throw UsageError("the demo's catalog is built in; --watch needs --catalog FILE");
  }
}

settings::Configuration Reloader::load() {
  const bool is_first = !std::exchange(has_loaded_, true);
  for (auto& [path, watch] : watches_) watch.mark();
  settings::Configuration loaded = load_configuration(options_, [&](const std::filesystem::path& path) {
    if (options_.watch) watches_.try_emplace(path, path);
    // A pipe has nothing more to give, and standard input belongs to the client.
    if (!is_first && !is_regular_file(path)) {
      throw std::runtime_error(path.string() + " is missing, or is not a regular file");
    }
  });
  os::release_free_memory();  // The YAML of a large catalog took more than the catalog does.
  return loaded;
}

void Reloader::run(api::LiveService& live, const std::stop_token& stop) {
  while (wait_until_due(stop)) {
    try {
      reload(live);
    } catch (const std::exception& error) {
      base::log_error("the catalog was not reloaded, and the last good one stays in force: {}", error.what());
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
    // A file that is still being written holds up the others.
    bool is_any_ready = false;
    bool is_any_unfinished = false;
    for (auto& [path, watch] : watches_) {
      const bool is_ready = watch.poll();
      is_any_ready |= is_ready;
      is_any_unfinished |= !is_ready && watch.changed_since_mark();
    }
    if (is_any_ready && !is_any_unfinished) return true;
    std::unique_lock lock(mutex_);
    if (options_.watch ? woken_.wait_for(lock, stop, os::FileWatch::poll_interval, take_request)
                       : woken_.wait(lock, stop, take_request)) {
      return true;
    }
  }
  return false;
}

void Reloader::reload(api::LiveService& live) {
  settings::Configuration loaded = load();
  const auto has_changed = [](const auto& entry) { return entry.second.changed_since_mark(); };
  if (std::ranges::any_of(watches_, has_changed)) return;  // The watch will bring us back.
  std::shared_ptr<service::Service> in_force = live.current();
  if (!options_.http.empty() && loaded.settings.http != in_force->settings().http) {
    throw std::runtime_error("a change to the section http needs a restart");
  }
  if (options_.demo) {
    // Any other variable would lead away from the demo's server, perhaps to a real one.
    const policy::Catalog& first = in_force->databases().front().catalog();
    loaded.settings.environment = in_force->settings().environment;
    loaded.catalogs.front().connection.url_env = first.connection.url_env;
    loaded.catalogs.front().action_connection.url_env = first.action_connection.url_env;
  }
  std::size_t views = 0;
  std::size_t queries = 0;
  for (const policy::Catalog& catalog : loaded.catalogs) {
    views += catalog.views.size();
    queries += catalog.queries.size();
  }
  in_force.reset();  // Or its connections would stay open while clients are told.
  live.replace(std::move(loaded));
  base::log_info("reloaded the catalog (views: {}, queries: {})", views, queries);
}

}  // namespace cli
