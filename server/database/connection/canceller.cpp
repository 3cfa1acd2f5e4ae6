#include "server/database/connection/canceller.h"

#include <libpq-fe.h>
#include <array>
#include <atomic>
#include <thread>

#include "base/os/thread.h"

namespace database {
namespace {

using namespace std::chrono_literals;

std::atomic<int> cancel_requests_under_way = 0;

}  // namespace

struct Canceller::Target {
  explicit Target(PGconn* handle) : key(PQgetCancel(handle), PQfreeCancel), socket(PQsocket(handle)) {}

  void send_request() {
    std::array<char, 256> ignored{};
    if (PQcancel(key.get(), ignored.data(), ignored.size()) != 0) was_heard = true;
  }

  std::unique_ptr<PGcancel, void (*)(PGcancel*)> key;
  // libpq closes its socket when it likes, and a pooler ignores a cancel from a client that has left.
  os::SocketCopy socket;
  std::atomic<bool> was_heard = false;
};

Canceller::Canceller(pg_conn* handle) : target_(std::make_shared<Target>(handle)) {}

void Canceller::cancel() const {
  ++cancel_requests_under_way;
  // On a thread of its own, because PQcancel waits without limit on a silent server. Without one, statement_timeout
  // ends the work.
  const bool is_sent = os::try_detached([target = target_] {
    target->send_request();
    // A backend ignores a request that comes between two statements.
    std::this_thread::sleep_for(25ms);
    target->send_request();
    --cancel_requests_under_way;
  });
  if (!is_sent) --cancel_requests_under_way;
  wakeup_.set();
}

bool Canceller::was_heard() const { return target_->was_heard; }

void wait_for_cancel_requests() {
  for (int waits = 0; waits < 100 && cancel_requests_under_way > 0; ++waits) std::this_thread::sleep_for(3ms);
}

}  // namespace database
