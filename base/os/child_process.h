#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "base/os/account.h"

namespace os {

// Another program, started without a shell, a standard input or any descriptor of ours. It is killed when this object
// ends.
class ChildProcess {
 public:
  // To quit, a program first ends its own children, as PostgreSQL does on SIGQUIT.
  enum class Ending { quit, kill };

  struct Options {
    std::optional<Account> account;
    std::filesystem::path folder;
    std::filesystem::path log;            // Takes both its outputs. Without one, finish() returns its standard output.
    std::optional<Ending> when_orphaned;  // When this process ends; on Linux, the thread that started it.
  };

  struct Result {
    bool succeeded = false;
    std::string output;
  };

  // Throws std::exception when the program cannot be started.
  ChildProcess(const std::vector<std::string>& command, const Options& options);
  ~ChildProcess();

  bool running();
  void end(Ending ending);
  // Waits for its end. One that takes longer has not succeeded.
  Result finish(std::chrono::milliseconds timeout);

 private:
  static constexpr std::size_t max_output = 1 << 20;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace os
