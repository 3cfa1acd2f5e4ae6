#include "base/os/child_process.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>
#include <utility>

#if __has_include(<boost/process/v1/child.hpp>)
#define BOOST_PROCESS_VERSION 1
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/search_path.hpp>
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/search_path.hpp>
#endif

#include "base/os/descriptor.h"

namespace os {
namespace {

namespace process = boost::process;

// Libraries open sockets that exec would keep, and so may whoever started us. They are marked and not closed, since
// one of them reports a failure of exec.
void close_the_rest_on_exec() {
  constexpr int first = STDERR_FILENO + 1;
  if (close_range(first, ~0U, CLOSE_RANGE_CLOEXEC) == 0) return;
  const int end = getdtablesize();  // Linux before 5.11.
  for (int descriptor = first; descriptor < end; ++descriptor) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

// Runs between fork and exec, so it makes system calls only.
bool prepare_child(const ChildProcess::Options& options, int output) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (dup2(nothing, 0) < 0 || dup2(output, 1) < 0 || dup2(options.log.empty() ? nothing : output, 2) < 0) return false;
  close_the_rest_on_exec();
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0) return false;
  if (const auto& account = options.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->group) != 0 || setuid(account->user) != 0) return false;
  }
  return prctl(PR_SET_PDEATHSIG, options.signal_when_orphaned) == 0;
}

}  // namespace

struct ChildProcess::State {
  process::child child;
  Descriptor output;
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : state_(std::make_unique<State>()) {
  std::array<int, 2> ends{-1, -1};
  if (!options.log.empty()) {
    ends[1] = open(options.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  } else if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "pipe");
  }
  state_->output = Descriptor(ends[0]);
  const Descriptor output(ends[1]);
  const std::string& name = command.at(0);
  const std::string program = name.find('/') == std::string::npos ? process::search_path(name).string() : name;
  if (program.empty()) throw std::runtime_error(name + " is not on PATH");
  const auto prepare = [&](auto&) {
    if (!prepare_child(options, output.get())) _exit(127);
  };
  state_->child =
      process::child(process::exe = program, process::args = std::vector(command.begin() + 1, command.end()),
                     process::extend::on_exec_setup = prepare);
}

ChildProcess::~ChildProcess() {
  signal(SIGKILL);
  std::error_code ignored;
  state_->child.wait(ignored);
}

bool ChildProcess::running() {
  std::error_code ignored;
  return state_->child.running(ignored);
}

void ChildProcess::signal(int number) {
  if (running()) kill(state_->child.id(), number);
}

ChildProcess::Result ChildProcess::finish(std::chrono::milliseconds timeout) {
  constexpr std::size_t max_output = 1 << 20;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Result result;
  std::array<char, 4096> block{};
  while (std::chrono::steady_clock::now() < deadline && result.output.size() < max_output) {
    const bool has_ended = !running();
    pollfd output{state_->output.get(), POLLIN, 0};
    if (poll(&output, 1, has_ended ? 0 : 2) > 0) {
      const ssize_t count = read(output.fd, block.data(), block.size());
      if (count <= 0) state_->output = Descriptor();
      result.output.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    } else if (has_ended) {
      result.succeeded = state_->child.exit_code() == 0;
      break;
    }
  }
  return result;
}

}  // namespace os
