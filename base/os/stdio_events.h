#pragma once

#include <cstdint>

#include "base/os/descriptor.h"

namespace os {

// What the idle threads of the stdio transport wait for. Each event goes to one thread, but `finished` to all.
class StdioEvents {
 public:
  enum class Event : std::uint32_t { input, queued_call, output_closed, finished };

  StdioEvents(Handle input, Handle output);

  Event wait();

  // After `input`, no thread gets another until this is called.
  void resume_input();
  void announce_queued_call();
  void finish();

 private:
  bool watch(int operation, Handle handle, std::uint32_t conditions, Event event);

  Descriptor epoll_;
  // Always readable, so each fires as soon as it is armed.
  Descriptor file_stand_in_;
  Descriptor queued_call_;
  Descriptor finished_;
  Handle input_;
};

}  // namespace os
