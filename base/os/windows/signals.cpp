#include "base/os/signals.h"

#include "base/os/windows/win32.h"
// After Windows' own.
#include <winternl.h>

#include <array>
#include <atomic>

namespace os {
namespace {

std::atomic<HANDLE> stop_event = nullptr;

// On a thread of its own. When the console closes, the process ends as soon as this returns, or after five seconds.
BOOL WINAPI note_stop(DWORD event) {
  SetEvent(stop_event);
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

// Null if it has ended already, or is not ours to watch. It stays open.
HANDLE open_parent() {
  PROCESS_BASIC_INFORMATION process{};
  NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &process, sizeof process, nullptr);
  const HANDLE parent = OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(process.InheritedFromUniqueProcessId));
  return WaitForSingleObject(parent, 0) == WAIT_TIMEOUT ? parent : nullptr;
}

}  // namespace

Signals::Signals()
    : signals_(handle_of(CreateEventW(nullptr, FALSE, FALSE, nullptr)), "cannot watch for Ctrl+C"),
      parent_(HandleToLong(open_parent())) {
  stop_event = native(signals_);
  SetConsoleCtrlHandler(note_stop, TRUE);
}

Signals::Event Signals::wait(const Wakeup& wakeup, std::chrono::milliseconds longest) const {
  const std::array events{native(signals_), native(wakeup.handle())};
  const DWORD first = WaitForMultipleObjects(events.size(), events.data(), FALSE, static_cast<DWORD>(longest.count()));
  if (first == WAIT_TIMEOUT) return Event::none;
  return first == WAIT_OBJECT_0 + 1 ? Event::woken : Event::stop;
}

bool Signals::parent_has_ended() const {
  return WaitForSingleObject(native(static_cast<Handle>(parent_)), 0) == WAIT_OBJECT_0;
}

void Signals::give_back() { SetConsoleCtrlHandler(note_stop, FALSE); }

void keep_signals_from_this_thread() {}

}  // namespace os
