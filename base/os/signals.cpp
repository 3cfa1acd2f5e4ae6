#include "base/os/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <array>
#include <csignal>

namespace os {
namespace {

sigset_t handled_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

Descriptor take_over_signals() {
  const sigset_t signals = handled_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return {signalfd(-1, &signals, SFD_CLOEXEC), "cannot watch for signals"};
}

}  // namespace

Signals::Signals() : signals_(take_over_signals()), parent_(getppid()) {}

Signals::Event Signals::wait(const Wakeup& wakeup, std::chrono::milliseconds longest) const {
  std::array<pollfd, 2> events{{{signals_.get(), POLLIN, 0}, {wakeup.handle(), POLLIN, 0}}};
  if (poll(events.data(), events.size(), static_cast<int>(longest.count())) <= 0) return Event::none;
  if (events[0].revents == 0) return Event::woken;
  signalfd_siginfo signal = {};
  const bool is_hangup = read(signals_.get(), &signal, sizeof signal) > 0 && signal.ssi_signo == SIGHUP;
  return is_hangup ? Event::hangup : Event::stop;
}

bool Signals::parent_has_ended() const { return getppid() != parent_; }

void Signals::give_back() {
  const sigset_t signals = handled_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void keep_signals_from_this_thread() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace os
