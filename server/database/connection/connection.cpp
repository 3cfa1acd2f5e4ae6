#include "server/database/connection/connection.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <pqxx/pqxx>
#include <thread>

#include "base/os/descriptor.h"
#include "server/database/connection/failure.h"

namespace database {
namespace {

using namespace std::chrono_literals;

std::atomic<int> cancel_requests_under_way = 0;

// libpq never shrinks its buffer, so a connection that has read more than this at once is not kept.
constexpr std::size_t largest_ordinary_message = 1 << 20;

// Bytes that TLS has decrypted already make no socket readable.
bool has_decrypted_bytes(PGconn* handle) {
  const auto* tls = static_cast<const SSL*>(PQsslStruct(handle, "OpenSSL"));
  return tls != nullptr && SSL_pending(tls) > 0;
}

// A busy backend's host still answers these probes, so only a dead link ends the wait.
void probe_the_link(int socket) {
  const auto set = [&](int level, int option, int value) { setsockopt(socket, level, option, &value, sizeof value); };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 1);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, 5000);
}

}  // namespace

#if PQXX_VERSION_MAJOR >= 7

struct Adopted {
  explicit Adopted(PGconn* handle) : connection(pqxx::connection::seize_raw_connection(handle)) {}
  pqxx::connection connection;
};

pqxx::result execute(pqxx::nontransaction& work, const std::string& sql, const Parameters& parameters) {
  pqxx::params bound;
  bound.append_multi(parameters);
  return work.exec(sql, bound);
}

#else

// Release 6 cannot seize a connection, but lets a policy supply one.
thread_local PGconn* handle_to_adopt = nullptr;

struct AdoptingPolicy : pqxx::connectionpolicy {
  using connectionpolicy::connectionpolicy;
  handle do_startconnect(handle open) override {
    return open != nullptr ? open : std::exchange(handle_to_adopt, nullptr);
  }
};

struct Adopted {
  explicit Adopted(PGconn* handle) : connection((handle_to_adopt = handle, std::string())) {
    // It would otherwise reconnect in mid-transaction, and go on in a session that can write.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    connection.inhibit_reactivation(true);
#pragma GCC diagnostic pop
  }
  pqxx::basic_connection_base<AdoptingPolicy> connection;
};

pqxx::result execute(pqxx::nontransaction& work, const std::string& sql, const Parameters& parameters) {
  const std::vector<const char*> bound = pointers_to(parameters);
  return work.exec_params(sql, pqxx::prepare::make_dynamic_params(bound));
}

#endif

namespace {

// libpqxx reports some states by the exception's type alone.
template <class Work>
pqxx::result translating(Connection& connection, std::atomic<bool>& is_in_library, Work work) {
  is_in_library = true;
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> on_leaving(
      &is_in_library, [](std::atomic<bool>* flag) { *flag = false; });
  if (!connection.is_usable()) throw SqlFailure(connection_lost, "the connection is closed");
  const auto fail = [](std::string state, const std::exception& error) {
    const std::string message = error.what();
    return SqlFailure(std::move(state), message.substr(0, message.find('\n')));
  };
  try {
    pqxx::result result = work();
    connection.count_success();
    return result;
  } catch (const pqxx::insufficient_privilege& error) {
    throw fail("42501", error);
  } catch (const pqxx::serialization_failure& error) {
    throw fail("40001", error);
  } catch (const pqxx::deadlock_detected& error) {
    throw fail("40P01", error);
  } catch (const pqxx::sql_error& error) {
    if (!error.sqlstate().empty()) throw fail(error.sqlstate(), error);
    connection.discard();
    throw fail(connection_lost, error);
  } catch (const pqxx::failure& error) {
    connection.discard();
    throw fail(connection_lost, error);
  }
}

}  // namespace

std::string array_of(const std::vector<std::string>& items) {
  std::string text = "{";
  for (const std::string& item : items) {
    text += text.size() > 1 ? ",\"" : "\"";
    for (const char c : item) text.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
    text += '"';
  }
  return text + '}';
}

std::vector<const char*> pointers_to(const Parameters& parameters) {
  std::vector<const char*> pointers;
  pointers.reserve(parameters.size());
  for (const auto& parameter : parameters) pointers.push_back(parameter ? parameter->c_str() : nullptr);
  return pointers;
}

struct Connection::Library : Adopted {
  using Adopted::Adopted;
};

struct Connection::Canceller {
  std::unique_ptr<PGcancel, void (*)(PGcancel*)> key;
  // Our own copy, since libpq closes its socket when it likes, and a pooler ignores a cancel from a client that left.
  os::Descriptor socket;
  os::Descriptor wake{eventfd(0, EFD_CLOEXEC)};
};

Connection::Connection(PGconn* handle)
    : handle_(handle),
      library_(std::make_unique<Library>(handle)),
      canceller_(new Canceller{{PQgetCancel(handle), PQfreeCancel},
                               os::Descriptor(fcntl(PQsocket(handle), F_DUPFD_CLOEXEC, 3))}) {
  const auto drop_notice = [](void* self, const PGresult* notice) {
    if (PQresultMemorySize(notice) > largest_ordinary_message) static_cast<Connection*>(self)->retire();
  };
  PQsetNoticeReceiver(handle, drop_notice, this);
  if (canceller_->socket.get() < 0 || canceller_->wake.get() < 0) {
    throw std::system_error(errno, std::generic_category(), "no descriptor is free");
  }
}

Connection::~Connection() = default;

std::vector<Row> Connection::query(const std::string& sql, const Parameters& parameters) {
  const pqxx::result result = translating(*this, is_in_library_, [&] {
    pqxx::nontransaction work(library_->connection);
    return execute(work, sql, parameters);
  });
  return Row::all_of(result);
}

void Connection::run_script(const std::string& sql) {
  translating(*this, is_in_library_, [&] { return pqxx::nontransaction(library_->connection).exec(sql); });
}

bool Connection::begin_pipeline() {
  return is_usable() && PQsetnonblocking(handle_, 1) == 0 && PQenterPipelineMode(handle_) != 0;
}

bool Connection::send_pipeline() { return awaits_sync_ = PQpipelineSync(handle_) != 0; }

Result Connection::next_result() {
  const bool has_come = interruption_ == Interruption::none && await_result(canceller_->wake.get());
  Result result(has_come ? PQgetResult(handle_) : nullptr, PQclear);
  if (result && PQresultMemorySize(result.get()) > largest_ordinary_message) retire();
  if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) awaits_sync_ = false;
  return result;
}

void Connection::end_pipeline() {
  while (awaits_sync_ && is_usable()) next_result();
  if (!is_usable() || PQexitPipelineMode(handle_) == 0 || PQsetnonblocking(handle_, 0) != 0) discard();
}

bool Connection::has_unfinished_work() const { return awaits_sync_ && PQstatus(handle_) == CONNECTION_OK; }

void Connection::await_unfinished_work() {
  probe_the_link(PQsocket(handle_));
  while (has_unfinished_work() && await_result(-1)) {
    const Result result(PQgetResult(handle_), PQclear);
    if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) awaits_sync_ = false;
  }
}

// Returns whether PQgetResult can now be called without waiting. A lost connection is its to report.
bool Connection::await_result(int wake) {
  while (PQisBusy(handle_) != 0) {
    const short wanted = PQflush(handle_) > 0 ? POLLIN | POLLOUT : POLLIN;
    if (PQisBusy(handle_) == 0) break;  // Sending reads too.
    std::array<pollfd, 2> events{{{PQsocket(handle_), wanted, 0}, {wake, POLLIN, 0}}};
    poll(events.data(), events.size(), has_decrypted_bytes(handle_) ? 0 : -1);
    if (events[1].revents != 0) return false;
    if (PQconsumeInput(handle_) != 0) continue;
    discard();
    return PQstatus(handle_) == CONNECTION_BAD;
  }
  return true;
}

int Connection::server_version() const { return PQserverVersion(handle_); }

std::string_view Connection::encoding() const {
  const char* name = PQparameterStatus(handle_, "server_encoding");
  return name != nullptr ? name : "SQL_ASCII";
}

// A pooler must make up the process id that it hands out, since cancel requests come to it.
void Connection::find_out_if_direct() {
  if (is_direct_) return;
  is_direct_ = query("SELECT pg_catalog.pg_backend_pid() AS pid").at(0).number("pid") == PQbackendPID(handle_);
}

void Connection::interrupt(Interruption reason) {
  Interruption none = Interruption::none;
  if (!interruption_.compare_exchange_strong(none, reason)) return;
  ++cancel_requests_under_way;
  // On a thread of its own, because PQcancel waits without limit on a silent server.
  std::thread([canceller = canceller_] {
    std::array<char, 256> ignored{};
    PQcancel(canceller->key.get(), ignored.data(), ignored.size());
    // A backend ignores a request that comes between two statements.
    std::this_thread::sleep_for(25ms);
    PQcancel(canceller->key.get(), ignored.data(), ignored.size());
    --cancel_requests_under_way;
  }).detach();
  eventfd_write(canceller_->wake.get(), 1);
  if (is_in_library_) shutdown(canceller_->socket.get(), SHUT_RD);
}

bool Connection::is_usable() const {
  return !is_discarded_ && interruption_ == Interruption::none && PQstatus(handle_) == CONNECTION_OK;
}

bool Connection::is_in_transaction() const { return PQtransactionStatus(handle_) != PQTRANS_IDLE; }

bool Connection::is_in_the_clear() const {
  return is_another_host(PQhostaddr(handle_)) && PQsslInUse(handle_) == 0 && PQgssEncInUse(handle_) == 0;
}

bool is_another_host(std::string_view address) {
  return !address.empty() && address != "::1" && !address.starts_with("127.") && !address.starts_with("::ffff:127.");
}

void wait_for_cancel_requests() {
  for (int waits = 0; waits < 100 && cancel_requests_under_way > 0; ++waits) std::this_thread::sleep_for(3ms);
}

}  // namespace database
