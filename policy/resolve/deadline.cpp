#include "policy/resolve/deadline.h"

#include "base/error.h"

namespace policy {

using base::Code;
using base::Error;

void Deadline::check() const {
  if (stop.stop_requested()) throw Error(Code::cancelled, "The call was cancelled.");
  if (std::chrono::steady_clock::now() < time) return;
  throw Error(Code::timeout, "The statement could not be checked within the time limit.",
              "Send a simpler one, and name the columns that you need in place of *.");
}

}  // namespace policy
