#include "base/os/child_process.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <utility>

#if __has_include(<boost/process/v1/child.hpp>)
#define BOOST_PROCESS_VERSION 1
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/io.hpp>
#include <boost/process/v1/pipe.hpp>
#include <boost/process/v1/search_path.hpp>
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <boost/process/pipe.hpp>
#include <boost/process/search_path.hpp>
#endif

#include "base/os/stream.h"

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

int signal_for(ChildProcess::Ending ending) { return ending == ChildProcess::Ending::quit ? SIGQUIT : SIGKILL; }

// Runs between fork and exec, so it makes system calls only. Boost's start_dir would go on in the wrong folder.
bool prepare_child(const ChildProcess::Options& options) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  close_the_rest_on_exec();
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0) return false;
  if (const auto& account = options.account) {
    if (setgroups(0, nullptr) != 0 || setgid(account->group) != 0 || setuid(account->user) != 0) return false;
  }
  return !options.when_orphaned || prctl(PR_SET_PDEATHSIG, signal_for(*options.when_orphaned)) == 0;
}

template <class... Redirections>
process::child start(const std::vector<std::string>& command, const ChildProcess::Options& options,
                     Redirections&&... outputs) {
  const std::string& name = command.at(0);
  const std::string program = name.find('/') == std::string::npos ? process::search_path(name).string() : name;
  if (program.empty()) throw std::runtime_error(name + " is not on PATH");
  const auto prepare = [&](auto&) {
    if (!prepare_child(options)) _exit(127);
  };
  return process::child(process::exe = program, process::args = std::vector(command.begin() + 1, command.end()),
                        process::std_in < process::null, std::forward<Redirections>(outputs)...,
                        process::extend::on_exec_setup = prepare);
}

}  // namespace

struct ChildProcess::State {
  process::child child;
  std::optional<process::pipe> output;  // Until its end has been read.
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : state_(std::make_unique<State>()) {
  if (options.log.empty()) {
    state_->child =
        start(command, options, process::std_out > state_->output.emplace(), process::std_err > process::null);
    return;
  }
  // Given a path, Boost would write over the log and not append to it.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::fopen(options.log.c_str(), "ae"), std::fclose);
  if (!log) throw_last_error(options.log.c_str());
  state_->child = start(command, options, (process::std_out & process::std_err) > log.get());
}

ChildProcess::~ChildProcess() {
  end(Ending::kill);
  std::error_code ignored;
  state_->child.wait(ignored);
}

bool ChildProcess::running() {
  std::error_code ignored;
  return state_->child.running(ignored);
}

void ChildProcess::end(Ending ending) {
  if (running()) kill(state_->child.id(), signal_for(ending));
}

ChildProcess::Result ChildProcess::finish(std::chrono::milliseconds timeout) {
  constexpr std::size_t max_output = 1 << 20;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Result result;
  std::array<char, 4096> block{};
  while (std::chrono::steady_clock::now() < deadline && result.output.size() < max_output) {
    const bool has_ended = !running();
    pollfd output{state_->output ? state_->output->native_source() : no_handle, POLLIN, 0};
    if (poll(&output, 1, has_ended ? 0 : 2) > 0) {
      const std::optional<std::size_t> count = read_some(output.fd, block);
      if (count == 0U) state_->output.reset();
      result.output.append(block.data(), count.value_or(0));
    } else if (has_ended) {
      result.succeeded = state_->child.exit_code() == 0;
      break;
    }
  }
  return result;
}

}  // namespace os
