#pragma once

#include <chrono>
#include <stop_token>
#include <string>

namespace service {

// Who calls. The transport fills it in; nothing in it comes from the model.
struct Caller {
  std::string actor;
  std::string tenant;
  std::string client;
  std::stop_token stop;
  std::chrono::steady_clock::time_point received = std::chrono::steady_clock::now();
  bool queue_is_full = false;
};

}  // namespace service
