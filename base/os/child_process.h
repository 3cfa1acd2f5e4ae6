#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace os {

struct Account {
  uid_t user;
  gid_t group;
};

// Another program, started without a shell, a standard input or any descriptor of ours. It is killed when this object
// ends.
class ChildProcess {
 public:
  struct Options {
    std::optional<Account> account;
    std::filesystem::path folder;
    std::filesystem::path log;     // Takes both its outputs. Without one, finish() returns its standard output.
    int signal_when_orphaned = 0;  // Sent when the thread that started it ends.
  };

  struct Result {
    bool succeeded = false;
    std::string output;
  };

  // Throws std::exception when the program cannot be started.
  ChildProcess(const std::vector<std::string>& command, const Options& options);
  ~ChildProcess();

  bool running();
  void signal(int number);
  // Waits for its end. One that takes longer has not succeeded.
  Result finish(std::chrono::milliseconds timeout);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace os
