#pragma once

#include <cstdint>

#include "protocol/stdio/descriptor.h"

namespace protocol {

// What the idle threads of the stdio transport wait for. Each event goes to one thread, but `finished` to all.
class StdioEvents {
 public:
  enum class Event : std::uint32_t { input, queued_call, output_closed, finished };

  StdioEvents(int input, int output);

  Event wait();

  // After `input`, no thread gets another until this is called.
  void resume_input();
  void announce_queued_call();
  void finish();

 private:
  bool watch(int operation, int descriptor, std::uint32_t conditions, Event event);

  Descriptor epoll_;
  // Always readable, so each fires as soon as it is armed.
  Descriptor file_stand_in_;
  Descriptor queued_call_;
  Descriptor finished_;
  int input_;
};

}  // namespace protocol
