#include "server/cli/process/lifetime.h"

#include <future>
#include "base/log.h"
#include "base/os/thread.h"
#include "server/cli/process/exit.h"

namespace cli {

Supervisor::Supervisor(const Lifetime& lifetime, std::function<void()> clean_up)
    : lifetime_(lifetime), clean_up_(std::move(clean_up)) {}

void Supervisor::run(const Work& work) {
  supervise(work, [](Event) {
    base::log_error("stopped before the end");
    rule_out_success();
    return true;
  });
  // What is left is to print, and that may wait for ever on a reader.
  clean_up_();
  os::Signals::give_back();
}

void Supervisor::run(const Work& work, const std::function<void()>& on_hangup) {
  supervise(work, [&](Event event) {
    if (event == Event::hangup) on_hangup();
    return event == Event::stop;
  });
}

void Supervisor::supervise(const Work& work, const std::function<bool(Event)>& stops_on) {
  const os::Wakeup finished;
  std::packaged_task<void(const std::stop_token&)> task(work);
  std::future<void> outcome = task.get_future();
  os::Thread worker([&](const std::stop_token& stop) {
    task(stop);
    finished.set();
  });

  Event event = next_event(finished);
  while (event != Event::woken && !stops_on(event)) event = next_event(finished);
  worker.request_stop();
  if (outcome.wait_for(lifetime_.grace) == std::future_status::ready) return outcome.get();
  clean_up_();
  exit_now(fine);
}

// The parent's death counts as a request to stop.
Supervisor::Event Supervisor::next_event(const os::Wakeup& finished) const {
  constexpr std::chrono::milliseconds tick{250};
  while (!lifetime_.ends_with_parent || !signals_.parent_has_ended()) {
    if (const Event event = signals_.wait(finished, tick); event != Event::none) return event;
  }
  return Event::stop;
}

}  // namespace cli
