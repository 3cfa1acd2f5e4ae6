#include "base/os/child_process.h"

#include <array>

#include "base/os/stream.h"
#include "base/os/windows/command_line.h"
#include "base/os/windows/win32.h"

namespace os {
namespace {

Descriptor open_for_child(const std::filesystem::path& file, DWORD access) {
  const std::string name = file.string();
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  return {handle_of(CreateFileW(file.c_str(), access, share_all, &inherited, OPEN_ALWAYS, 0, nullptr)), name.c_str()};
}

// Whatever is in it ends when its handle closes, as it does with this process.
Descriptor make_job() {
  Descriptor job(handle_of(CreateJobObjectW(nullptr, nullptr)), "cannot make a job");
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(native(job), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

// The child inherits `null` and `output`, and nothing else that happens to be inheritable.
Descriptor spawn(std::wstring line, const ChildProcess::Options& options, const Descriptor& output,
                 const Descriptor& job) {
  const Descriptor null = open_for_child("NUL", GENERIC_READ | GENERIC_WRITE);
  std::array inherited{native(null), native(output)};
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::byte> room(size);
  STARTUPINFOEXW start{.StartupInfo = {.cb = sizeof start,
                                       .dwFlags = STARTF_USESTDHANDLES,
                                       .hStdInput = native(null),
                                       .hStdOutput = native(output),
                                       .hStdError = native(options.log.empty() ? null : output)},
                       .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
  UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                            sizeof inherited, nullptr, nullptr);
  PROCESS_INFORMATION child{};
  const bool has_started = CreateProcessW(
      nullptr, line.data(), nullptr, nullptr, TRUE, EXTENDED_STARTUPINFO_PRESENT | CREATE_SUSPENDED | CREATE_NO_WINDOW,
      nullptr, options.folder.empty() ? nullptr : options.folder.c_str(), &start.StartupInfo, &child);
  DeleteProcThreadAttributeList(start.lpAttributeList);
  if (!has_started) throw_last_error("cannot start it");
  const Descriptor thread(handle_of(child.hThread));
  AssignProcessToJobObject(native(job), child.hProcess);
  ResumeThread(child.hThread);
  return Descriptor(handle_of(child.hProcess));
}

}  // namespace

struct ChildProcess::State {
  Descriptor job = make_job();
  Descriptor process;
  Descriptor output;
};

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options)
    : state_(std::make_unique<State>()) {
  const std::wstring line = command_line(find_program(command.at(0)), {command.begin() + 1, command.end()});
  Descriptor output;
  if (options.log.empty()) {
    HANDLE reader = nullptr;
    HANDLE writer = nullptr;
    if (!CreatePipe(&reader, &writer, nullptr, 0)) throw_last_error("cannot make a pipe");
    state_->output = Descriptor(handle_of(reader));
    output = Descriptor(handle_of(writer));
    SetHandleInformation(writer, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  } else {
    output = open_for_child(options.log, FILE_APPEND_DATA | FILE_READ_ATTRIBUTES);
  }
  state_->process = spawn(line, options, output, state_->job);
}

ChildProcess::~ChildProcess() {
  end(Ending::kill);
  WaitForSingleObject(native(state_->process), INFINITE);
}

bool ChildProcess::running() { return WaitForSingleObject(native(state_->process), 0) == WAIT_TIMEOUT; }

// The job holds its children too, so both endings are the same.
void ChildProcess::end(Ending) {
  TerminateJobObject(native(state_->job), 1);
  TerminateProcess(native(state_->process), 1);
}

ChildProcess::Result ChildProcess::finish(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  Result result;
  std::array<char, 4096> block{};
  while (std::chrono::steady_clock::now() < deadline && result.output.size() < max_output) {
    const bool has_ended = !running();
    DWORD waiting = 0;
    if (PeekNamedPipe(native(state_->output), nullptr, 0, nullptr, &waiting, nullptr) && waiting > 0) {
      result.output.append(block.data(), read_some(state_->output.get(), block).value_or(0));
    } else if (has_ended) {
      DWORD status = 0;
      result.succeeded = GetExitCodeProcess(native(state_->process), &status) && status == 0;
      break;
    } else {
      WaitForSingleObject(native(state_->process), 2);
    }
  }
  return result;
}

}  // namespace os
