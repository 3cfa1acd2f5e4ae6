// Boost.Process starts the child and learns of its end. Its hooks take what it lacks, or does unsafely, on each system.
#include "base/os/child_process.h"

#ifdef _WIN32
#include "base/os/windows/command_line.h"
#include "base/os/windows/win32.h"
// Boost.Process 1.74 takes these two for granted.
#include <boost/winapi/handle_info.hpp>
#ifndef __kernel_entry
#define __kernel_entry
#endif
#else
#include <grp.h>
#include <poll.h>
#include <csignal>

#include "base/os/posix/extensions.h"
#endif

#include <array>
#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/cmd.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/io.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/child.hpp>
#include <boost/process/cmd.hpp>
#include <boost/process/error.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
namespace process = boost::process;
#endif

#include "base/os/stream.h"

namespace os {

#ifdef _WIN32
struct ChildProcess::State {
  process::child child;
  process::pipe output;
  // Whatever is in it ends when its handle closes, as it does with this process.
  Descriptor job{handle_of(CreateJobObjectW(nullptr, nullptr)), "cannot make a job"};

  void start(const std::vector<std::string>& command, const Options& options, auto&&... streams) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{
        .BasicLimitInformation{.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE}};
    SetInformationJobObject(native(job), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<std::byte> room(size);
    const auto attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data());
    InitializeProcThreadAttributeList(attributes, 1, 0, &size);
    const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> owner(
        attributes, DeleteProcThreadAttributeList);
    // The child inherits these, and nothing else that happens to be inheritable.
    std::vector<HANDLE> inherited;
    const auto prepare = [&](auto& launch) {
      inherited = {launch.startup_info.hStdInput, launch.startup_info.hStdOutput};
      if (options.log.empty()) inherited.push_back(launch.startup_info.hStdError);
      UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                                inherited.size() * sizeof(HANDLE), nullptr, nullptr);
      launch.startup_info_ex.lpAttributeList = attributes;
      launch.set_startup_info_ex();
      launch.creation_flags |= CREATE_SUSPENDED | CREATE_NO_WINDOW;
      if (!options.folder.empty()) launch.work_dir = options.folder.c_str();
    };
    const auto release = [&](auto& launch) {
      AssignProcessToJobObject(native(job), launch.proc_info.hProcess);
      ResumeThread(launch.proc_info.hThread);
    };
    const std::wstring line = command_line(find_program(command.at(0)), {command.begin() + 1, command.end()});
    child = process::child(process::cmd(line), streams..., process::extend::on_setup(prepare),
                           process::extend::on_success(release));
  }

  // The job holds its children too, so both endings are the same.
  void end(Ending) {
    TerminateJobObject(native(job), 1);
    TerminateProcess(child.native_handle(), 1);
    WaitForSingleObject(child.native_handle(), INFINITE);
  }

  Handle source() const { return handle_of(output.native_source()); }

  bool has_output(int wait_ms) {
    DWORD waiting = 0;
    if (PeekNamedPipe(output.native_source(), nullptr, 0, nullptr, &waiting, nullptr) && waiting > 0) return true;
    WaitForSingleObject(child.native_handle(), static_cast<DWORD>(wait_ms));
    return false;
  }
};
#else
struct ChildProcess::State {
  process::child child;
  process::pipe output;

  static int signal_for(Ending ending) { return ending == Ending::quit ? SIGQUIT : SIGKILL; }

  // Runs between fork and exec, so it makes system calls only.
  static bool prepare(const Options& options) {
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
    return !options.when_orphaned || signal_when_orphaned(signal_for(*options.when_orphaned));
  }

  void start(std::vector<std::string> command, const Options& options, auto&&... streams) {
    const std::string& name = command.at(0);
    const bool has_folder = name.find('/') != std::string::npos;
    // Boost's own list cannot hold an empty argument.
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
    const auto in_child = [&](auto& launch) {
      if (!prepare(options)) {  // After a hook's error, Boost would still run the program.
        write_to_standard_error("cannot enter the folder or become the user\n");
        _exit(127);
      }
      // Boost's search tries the current folder before PATH. Its own exec then fails too, and reports it.
      execvp(name.c_str(), arguments.data());
      launch.exe = has_folder ? name.c_str() : "";
      launch.cmd_line = arguments.data();
    };
    const auto reap = [](auto& launch, const std::error_code&) {
      if (launch.pid > 0) waitpid(launch.pid, nullptr, 0);
    };
    std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, Boost would take any end for a success.
    std::error_code failure;
    child =
        process::child(streams..., process::extend::on_exec_setup(in_child), process::extend::on_error(reap), failure);
    if (!has_folder && failure.value() == ENOENT) throw std::runtime_error(name + " is not on PATH");
    if (failure) throw std::system_error(failure, name);
  }

  void end(Ending ending) {
    if (child.running()) kill(child.id(), signal_for(ending));
  }

  Handle source() const { return output.native_source(); }

  bool has_output(int wait_ms) const {
    pollfd wanted{source(), POLLIN, 0};
    return poll(&wanted, 1, wait_ms) > 0;
  }
};
#endif

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : state_(std::make_unique<State>()) {
  using process::null, process::std_in, process::std_out, process::std_err;
  if (options.log.empty()) {
    state_->start(command, options, (std_in < null), (std_out > state_->output), (std_err > null));
    return;
  }
  state_->output.close();
  // Given its name, Boost would write over the start of the file.
  const std::unique_ptr<FILE, int (*)(FILE*)> log(std::fopen(options.log.string().c_str(), "a"), std::fclose);
  if (!log || std::fseek(log.get(), 0, SEEK_END) != 0) throw_last_error(options.log.string().c_str());
  state_->start(command, options, (std_in < null), ((std_out & std_err) > log.get()));
}

ChildProcess::~ChildProcess() {
  end(Ending::kill);
  std::error_code ignored;
  state_->child.wait(ignored);
}

bool ChildProcess::running() { return state_->child.running(); }

void ChildProcess::end(Ending ending) { state_->end(ending); }

// Boost's wait_for is unreliable, and the output may stay open in a child of the child.
ChildProcess::Result ChildProcess::finish(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Result result;
  std::array<char, 4096> block{};
  while (std::chrono::steady_clock::now() < deadline && result.output.size() < max_output) {
    const bool has_ended = !running();
    if (state_->has_output(has_ended ? 0 : 2)) {
      const std::optional<std::size_t> count = read_some(state_->source(), block);
      if (count == 0U) state_->output.close();
      result.output.append(block.data(), count.value_or(0));
    } else if (has_ended) {
      result.succeeded = state_->child.exit_code() == 0;
      break;
    }
  }
  return result;
}

}  // namespace os
