#include "server/database/connection/connection.h"

#include <libpq-fe.h>
#include <openssl/ssl.h>

#include <array>

#include "base/os/socket.h"
#include "server/database/connection/failure.h"
#include "server/database/connection/pipeline.h"
#include "server/database/connection/pqxx_connection.h"

namespace database {
namespace {

// libpq never shrinks its buffer, so a connection that has read more than this at once is not kept.
constexpr std::size_t largest_ordinary_message = 1 << 20;

// Bytes that TLS has decrypted already make no socket readable.
bool has_decrypted_bytes(PGconn* handle) {
  const auto* tls = static_cast<const SSL*>(PQsslStruct(handle, "OpenSSL"));
  return tls != nullptr && SSL_pending(tls) > 0;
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

Connection::Connection(PGconn* handle)
    : handle_(handle), library_(std::make_unique<PqxxConnection>(handle)), canceller_(handle) {
  const auto receive_notice = [](void* self, const PGresult* notice) {
    if (PQresultMemorySize(notice) > largest_ordinary_message) static_cast<Connection*>(self)->retire();
  };
  PQsetNoticeReceiver(handle, receive_notice, this);
}

// Closing a socket with unread bytes would reset it, which the server logs.
Connection::~Connection() {
  if (has_unfinished_work()) PQconsumeInput(handle_);
}

template <class Work>
void Connection::run_in_library(const Work& work) {
  end_pipeline();
  if (!is_usable()) throw SqlFailure(connection_lost, "the connection is closed");
  try {
    work();
  } catch (const SqlFailure& failure) {
    if (failure.sqlstate == connection_lost) discard();
    if (PQstatus(handle_) == CONNECTION_OK) throw;
    // libpqxx 6 has a message of its own by then, in place of the server's last words.
    const std::string last_words = PQerrorMessage(handle_);
    throw SqlFailure(connection_lost, last_words.substr(0, last_words.find('\n')));
  }
  count_success();
}

std::vector<Row> Connection::query(const std::string& sql, const Parameters& parameters) {
  // It may write, so it must not go down a link that might be given up, and then be sent again.
  if (is_in_doubt()) ping();
  std::vector<Row> rows;
  if (deadline_ == Clock::time_point::max()) {
    run_in_library([&] { rows = library_->query(sql, parameters); });
  } else {
    Pipeline pipeline(*this);  // libpqxx waits without limit.
    pipeline.queue(sql, parameters, {.on_result = Pipeline::store_in(rows)});
    pipeline.run();
  }
  return rows;
}

void Connection::run_script(const std::string& sql) {
  run_in_library([&] { library_->run_script(sql); });
}

void Connection::ping() {
  Pipeline pipeline(*this);
  pipeline.queue("SELECT");
  pipeline.run();
}

void Connection::send_rollback() {
  const bool is_sent = begin_pipeline() &&
                       PQsendQueryParams(handle_, "ROLLBACK", 0, nullptr, nullptr, nullptr, nullptr, 0) != 0 &&
                       send_pipeline() && PQflush(handle_) == 0;
  if (!is_sent) discard();
}

bool Connection::begin_pipeline() {
  // A pooler that saw an earlier pipeline end halfway through this one would give the backend to another client.
  if (!backend_.is_direct) skip_pipelines_until(0);
  return is_usable() && PQsetnonblocking(handle_, 1) == 0 && PQenterPipelineMode(handle_) != 0;
}

bool Connection::send_pipeline() {
  if (PQpipelineSync(handle_) == 0) return false;
  ++unanswered_pipelines_;
  return true;
}

void Connection::skip_pipelines_until(int unanswered) {
  while (unanswered_pipelines_ > unanswered && is_usable()) next_result();
}

Result Connection::next_result() {
  const Clock::time_point deadline = std::min(deadline_, answer_due_.value_or(deadline_));
  if (interruption_ != Interruption::none || !await_result(&canceller_.wakeup(), deadline)) return {nullptr, PQclear};
  Result result = take_result();
  if (result && PQresultMemorySize(result.get()) > largest_ordinary_message) retire();
  return result;
}

Result Connection::take_result() {
  Result result(PQgetResult(handle_), PQclear);
  if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) --unanswered_pipelines_;
  return result;
}

void Connection::end_pipeline() {
  skip_pipelines_until(0);
  if (!is_usable() || PQexitPipelineMode(handle_) == 0 || PQsetnonblocking(handle_, 0) != 0) discard();
}

bool Connection::has_unfinished_work() const { return unanswered_pipelines_ > 0 && PQstatus(handle_) == CONNECTION_OK; }

void Connection::await_unfinished_work() {
  os::detect_dead_link(PQsocket(handle_));  // A busy backend's host still answers the probes.
  while (has_unfinished_work() && await_result(nullptr, Clock::time_point::max())) take_result();
}

// Returns whether PQgetResult can now be called without waiting. A lost connection is its to report.
bool Connection::await_result(const os::Wakeup* wakeup, Clock::time_point deadline) {
  while (PQisBusy(handle_) != 0) {
    const auto wanted = PQflush(handle_) > 0 ? os::Readiness::readable_or_writable : os::Readiness::readable;
    if (PQisBusy(handle_) == 0) break;  // Sending reads too.
    if (Clock::now() >= deadline) {
      interrupt(Interruption::timed_out);
      return false;
    }
    if (!has_decrypted_bytes(handle_) &&
        !os::await_socket(PQsocket(handle_), wanted, wakeup, Clock::wake_time(deadline))) {
      return false;
    }
    if (PQconsumeInput(handle_) != 0) continue;
    discard();
    return PQstatus(handle_) == CONNECTION_BAD;
  }
  return true;
}

void Connection::count_success() {
  ++successes_;
  answer_due_.reset();
}

int Connection::server_version() const { return PQserverVersion(handle_); }

bool Connection::says_it_is_primary() const {
  const char* is_standby = PQparameterStatus(handle_, "in_hot_standby");
  return is_standby != nullptr && std::string_view(is_standby) == "off";
}

std::string_view Connection::encoding() const {
  const char* name = PQparameterStatus(handle_, "server_encoding");
  return name != nullptr ? name : "SQL_ASCII";
}

void Connection::interrupt(Interruption reason) {
  Interruption none = Interruption::none;
  if (interruption_.compare_exchange_strong(none, reason)) canceller_.cancel();
}

bool Connection::has_unread_answer() const {
  std::array<char, 1> byte{};
  return os::peek(PQsocket(handle_), byte).state == os::Received::State::bytes;
}

bool Connection::is_usable() const {
  return !is_discarded_ && interruption_ == Interruption::none && PQstatus(handle_) == CONNECTION_OK;
}

bool Connection::is_in_transaction() const {
  return unanswered_pipelines_ == 0 && PQtransactionStatus(handle_) != PQTRANS_IDLE;
}

bool Connection::is_in_the_clear() const {
  return is_another_host(PQhostaddr(handle_)) && PQsslInUse(handle_) == 0 && PQgssEncInUse(handle_) == 0;
}

bool is_another_host(std::string_view address) {
  return !address.empty() && address != "::1" && !address.starts_with("127.") && !address.starts_with("::ffff:127.");
}

}  // namespace database
