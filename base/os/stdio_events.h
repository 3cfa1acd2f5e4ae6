#pragma once

#include <cstdint>
#include <memory>

#include "base/os/descriptor.h"

namespace os {

// What the idle threads of the stdio transport wait for. Each event goes to one thread, but `finished` to all.
class StdioEvents {
 public:
  enum class Event : std::uint32_t { input, queued_call, output_closed, finished };

  StdioEvents(Handle input, Handle output);
  ~StdioEvents();

  Event wait();

  // After `input`, no thread gets another until this is called.
  void resume_input();
  void announce_queued_call();
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace os
