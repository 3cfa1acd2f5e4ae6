#include "server/cli/process/deployment.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "embedded/catalog_yaml.h"
#include "embedded/sql_demo_records_sql.h"
#include "embedded/sql_demo_shop_sql.h"
#include "policy/load/catalog_file.h"
#include "server/admin/grants/grants.h"
#include "server/cli/process/exit.h"
#include "server/database/connection/connect.h"

namespace cli {
namespace {

sigset_t handled_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

os::Descriptor take_over_signals() {
  const sigset_t signals = handled_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return os::Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

void give_back_signals() {
  const sigset_t signals = handled_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

int next_signal(const os::Descriptor& signals) {
  signalfd_siginfo signal = {};
  return read(signals.get(), &signal, sizeof signal) > 0 ? static_cast<int>(signal.ssi_signo) : SIGTERM;
}

std::unique_ptr<demo::PrivateCluster> start_demo(const Options& options, const policy::Catalog& catalog) {
  auto cluster = std::make_unique<demo::PrivateCluster>();
  const auto owner = database::connect({cluster->url()});
  owner->run_script(embedded::sql_demo_shop_sql);
  owner->run_script(embedded::sql_demo_records_sql);
  if (options.allow_actions && !catalog.actions.empty()) {
    owner->run_script(admin::action_grants_for(*owner, catalog, "agent_rw", "agent_ro"));
  }
  setenv(catalog.action_connection.url_env.c_str(), cluster->url("postgres", "agent_rw").c_str(), 1);
  setenv(catalog.connection.url_env.c_str(), cluster->url("postgres", "agent_ro").c_str(), 1);
  setenv(catalog.tenant.value_or(policy::TenantSettings()).env.c_str(), "1", 0);  // A reload may add a tenant.
  return cluster;
}

}  // namespace

bool uses_built_in_catalog(const Options& options) { return options.demo && options.catalog.empty(); }

std::filesystem::path catalog_path(const Options& options) {
  return options.catalog.empty() ? "catalog.yaml" : policy::expand_home(options.catalog);
}

policy::Catalog load_catalog(const Options& options) {
  if (uses_built_in_catalog(options))
    return policy::load_catalog(base::Yaml::parse(embedded::catalog_yaml, "the demo's catalog"), ".");
  const std::filesystem::path path = catalog_path(options);
  if (options.catalog.empty() && !exists(path))
    throw UsageError("there is no catalog.yaml here; name one with --catalog, or try the command demo");
  const base::Yaml file = base::Yaml::read(path);
  policy::Catalog catalog = policy::load_catalog(file, absolute(path).parent_path());
  // A client may start us in any folder, and a catalog that merely lies there must not run a program.
  if (options.catalog.empty() && !catalog.connection.password_command.empty()) {
    file["connection"]["password_command"].fail("password_command runs only when the file is named with --catalog");
  }
  return catalog;
}

Deployment::Deployment(const Options& options, const policy::Catalog& catalog, const Lifetime& lifetime)
    : signals_(take_over_signals()),
      lifetime_(lifetime),
      parent_(getppid()),
      demo_(options.demo ? start_demo(options, catalog) : nullptr) {}

void Deployment::run(const Work& work) {
  supervise(work, [](int) {
    spdlog::error("stopped before the end");
    rule_out_success();
    return true;
  });
  // What is left is to print, and that may wait for ever on a reader.
  demo_.reset();
  give_back_signals();
}

void Deployment::run(const Work& work, const std::function<void()>& on_hangup) {
  supervise(work, [&](int signal) {
    if (signal == SIGHUP) on_hangup();
    return signal != SIGHUP;
  });
}

void Deployment::supervise(const Work& work, const std::function<bool(int signal)>& stops_on) {
  const os::Descriptor finished(eventfd(0, EFD_CLOEXEC));
  std::packaged_task<void(const std::stop_token&)> task(work);
  std::future<void> outcome = task.get_future();
  std::jthread worker([&](const std::stop_token& stop) {
    task(stop);
    eventfd_write(finished.get(), 1);
  });

  constexpr int tick_ms = 250;
  std::array<pollfd, 2> events{{{finished.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
  while (true) {
    if (lifetime_.ends_with_parent && getppid() != parent_ && stops_on(SIGTERM)) break;
    if (poll(events.data(), events.size(), tick_ms) <= 0) continue;
    if (events[1].revents != 0 && stops_on(next_signal(signals_))) break;
    if (events[0].revents != 0) break;
  }
  worker.request_stop();
  if (outcome.wait_for(lifetime_.grace) == std::future_status::ready) return outcome.get();
  demo_.reset();
  exit_now(fine);
}

}  // namespace cli
