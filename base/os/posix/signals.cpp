#include "base/os/signals.h"

#include <poll.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/os/posix/pipe.h"

namespace os {
namespace {

constexpr std::array handled_signals{SIGTERM, SIGINT, SIGHUP};

Handle noted_signals = no_handle;  // Open for the rest of the process.

void note_signal(int number) {
  const int interrupted = errno;
  const auto byte = static_cast<char>(number);
  [[maybe_unused]] const ssize_t unless_full = write(noted_signals, &byte, 1);
  errno = interrupted;
}

void mask_signals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : handled_signals) sigaddset(&signals, number);
  pthread_sigmask(how, &signals, nullptr);
}

// They are blocked but for the wait, so they interrupt no other system call.
Descriptor take_over_signals() {
  mask_signals(SIG_BLOCK);
  Pipe notes = make_notice_pipe();
  noted_signals = notes.writer.release();
  for (const int number : handled_signals) std::signal(number, note_signal);
  return std::move(notes.reader);
}

}  // namespace

Signals::Signals() : signals_(take_over_signals()), parent_(getppid()) {}

Signals::Event Signals::wait(const Wakeup& wakeup, std::chrono::milliseconds longest) const {
  std::array<pollfd, 2> events{{{signals_.get(), POLLIN, 0}, {wakeup.handle(), POLLIN, 0}}};
  mask_signals(SIG_UNBLOCK);
  const int count = poll(events.data(), events.size(), static_cast<int>(longest.count()));
  mask_signals(SIG_BLOCK);
  if (count <= 0) return Event::none;
  if (events[0].revents == 0) return Event::woken;
  char number = 0;
  return read(signals_.get(), &number, 1) > 0 && number == SIGHUP ? Event::hangup : Event::stop;
}

bool Signals::parent_has_ended() const { return getppid() != parent_; }

void Signals::give_back() {
  for (const int number : handled_signals) std::signal(number, SIG_DFL);
  mask_signals(SIG_UNBLOCK);
}

void keep_signals_from_this_thread() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace os
