#include "base/os/child_process.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "base/os/posix/extensions.h"
#include "base/os/posix/pipe.h"
#include "base/os/stream.h"

namespace os {
namespace {

int signal_for(ChildProcess::Ending ending) { return ending == ChildProcess::Ending::quit ? SIGQUIT : SIGKILL; }

// Runs between fork and exec, so it makes system calls only.
bool prepare_child(const ChildProcess::Options& options, const std::array<Handle, 3>& streams) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  int number = STDIN_FILENO;
  for (const Handle stream : streams) {
    if (dup2(stream, number++) < 0) return false;
  }
  close_the_rest_on_exec();
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0) return false;
  if (const auto& account = options.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->group) != 0 || setuid(account->user) != 0) return false;
  }
  return !options.when_orphaned || signal_when_orphaned(signal_for(*options.when_orphaned));
}

// posix_spawn can neither change the user nor tie the child's life to ours.
pid_t spawn(std::vector<std::string> command, const ChildProcess::Options& options,
            const std::array<Handle, 3>& streams) {
  const std::string& name = command.at(0);
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  Pipe failure = make_pipe();
  const pid_t child = fork();
  if (child < 0) throw_last_error(name.c_str());
  int cause = 0;
  if (child == 0) {
    if (prepare_child(options, streams)) execvp(name.c_str(), arguments.data());
    cause = errno;
    [[maybe_unused]] const ssize_t count = write(failure.writer.get(), &cause, sizeof cause);
    _exit(127);
  }
  failure.writer = Descriptor();
  while (read(failure.reader.get(), &cause, sizeof cause) < 0 && errno == EINTR) {
  }
  if (cause == 0) return child;
  waitpid(child, nullptr, 0);
  if (name.find('/') == std::string::npos && (cause == ENOENT || cause == EACCES)) {
    throw std::runtime_error(name + " is not on PATH");
  }
  throw std::system_error(cause, std::generic_category(), name);
}

}  // namespace

struct ChildProcess::State {
  pid_t id = 0;
  std::optional<bool> succeeded;  // Once it has ended.
  Descriptor output;              // Until its end has been read.
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : state_(std::make_unique<State>()) {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null");
  if (options.log.empty()) {
    Pipe output = make_pipe();
    state_->id = spawn(command, options, {null.get(), output.writer.get(), null.get()});
    state_->output = std::move(output.reader);
  } else {
    const Descriptor log(open(options.log.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666),
                         options.log.c_str());
    state_->id = spawn(command, options, {null.get(), log.get(), log.get()});
  }
}

ChildProcess::~ChildProcess() {
  end(Ending::kill);
  if (!state_->succeeded) waitpid(state_->id, nullptr, 0);
}

bool ChildProcess::running() {
  if (state_->succeeded) return false;
  int status = 0;
  const pid_t ended = waitpid(state_->id, &status, WNOHANG);
  if (ended != 0) state_->succeeded = ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0;
  return ended == 0;
}

void ChildProcess::end(Ending ending) {
  if (running()) kill(state_->id, signal_for(ending));
}

ChildProcess::Result ChildProcess::finish(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Result result;
  std::array<char, 4096> block{};
  while (std::chrono::steady_clock::now() < deadline && result.output.size() < max_output) {
    const bool has_ended = !running();
    pollfd output{state_->output.get(), POLLIN, 0};
    if (poll(&output, 1, has_ended ? 0 : 2) > 0) {
      const std::optional<std::size_t> count = read_some(output.fd, block);
      if (count == 0U) state_->output = Descriptor();
      result.output.append(block.data(), count.value_or(0));
    } else if (has_ended) {
      result.succeeded = state_->succeeded == true;
      break;
    }
  }
  return result;
}

}  // namespace os
