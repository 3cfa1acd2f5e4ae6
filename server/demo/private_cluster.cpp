#include "server/demo/private_cluster.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <fstream>
#include <iomanip>
#include <sstream>
#include <thread>

#include "base/os/conventions.h"
#include "base/os/socket.h"
#include "base/os/this_process.h"
#include "server/demo/programs.h"

namespace demo {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// PostgreSQL refuses to run as root.
std::optional<os::Account> find_account() {
  if (!os::is_root()) return std::nullopt;
  for (const char* name : {"postgres", "nobody"}) {
    if (const std::optional<os::Account> account = os::account_named(name)) return account;
  }
  throw std::runtime_error("PostgreSQL cannot run as root, and there is no user postgres or nobody");
}

// PGHOSTADDR or PGSERVICE would send what is meant for this server to a real one.
void forget_libpq_variables() {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfoParse("", nullptr),
                                                                               PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->envvar != nullptr) os::unset_variable(option->envvar);
  }
}

// libpq takes a comma to separate hosts, and a socket's whole path has a limit.
fs::path host_for(const os::TemporaryFolder& folder) {
  const std::string socket = (folder.path() / ".s.PGSQL.65535").string();
  const bool is_usable = socket.find(',') == std::string::npos && socket.size() <= os::longest_socket_path();
  return is_usable ? folder.path() : folder.plain_path();
}

}  // namespace

PrivateCluster::PrivateCluster(std::vector<std::string> settings, const base::Environment& environment)
    : settings_(std::move(settings)),
      programs_(find_programs(environment)),
      account_(find_account()),
      folder_(account_) {
  try {
    forget_libpq_variables();
    os::ChildProcess initdb({(programs_ / "initdb").string(), "-D", "data", "-U", "postgres", "-A", "trust", "-E",
                             "UTF8", fmt::format("--locale={}", os::conventions().locale), "--no-sync"},
                            options());
    if (!initdb.finish(60s).succeeded) fail("initdb failed");
    start();
  } catch (const std::exception& error) {
    stop();
    throw std::runtime_error(
        fmt::format("cannot start a private PostgreSQL: {}\nIt needs the server's programs: "
                    "{}, or set PG_BIN to their folder.",
                    error.what(), os::conventions().how_to_get_postgresql));
  }
}

PrivateCluster::~PrivateCluster() { stop(); }

void PrivateCluster::start() {
  // The socket's folder is named from the data's, so that no character of TMPDIR can matter.
  std::vector<std::string> command{(programs_ / "postgres").string(),
                                   "-D",
                                   "data",
                                   "-k",
                                   "..",
                                   "-p",
                                   "5432",
                                   "-F",
                                   "--listen_addresses=",
                                   "--timezone=UTC"};
  for (const std::string& setting : settings_) command.push_back("--" + setting);
  server_ = std::make_unique<os::ChildProcess>(command, options());
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (PQping(url().c_str()) != PQPING_OK) {
    if (!server_->running() || std::chrono::steady_clock::now() > deadline) fail("the server did not come up");
    std::this_thread::sleep_for(5ms);
  }
}

void PrivateCluster::stop() {
  if (!server_) return;
  server_->end(os::ChildProcess::Ending::quit);
  server_->finish(10s);
  server_.reset();
}

std::string PrivateCluster::url(const std::string& database, const std::string& role) const {
  std::string port = "5432";
  for (const std::string& setting : settings_) {
    if (setting.starts_with("port=")) port = setting.substr(5);
  }
  std::ostringstream url;
  url << "host=" << std::quoted(host_for(folder_).string(), '\'') << " port=" << port << " dbname=" << database
      << " user=" << role;
  return url.str();
}

os::ChildProcess::Options PrivateCluster::options() const {
  return {.account = account_,
          .folder = folder(),
          .log = folder() / "log",
          .when_orphaned = os::ChildProcess::Ending::quit};
}

void PrivateCluster::fail(const std::string& what) const {
  std::ostringstream log;
  log << std::ifstream(folder() / "log").rdbuf();
  throw std::runtime_error(what + '\n' + log.str());
}

}  // namespace demo
