#include "tests/support/program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include <unistd.h>
#define BOOST_POSIX_HAS_VFORK 1  // Boost does not detect it in glibc.
#if __has_include(<boost/process/v1/child.hpp>)
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/env.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/start_dir.hpp>
namespace process = boost::process::v1;
#else
#include <boost/process/child.hpp>
#include <boost/process/env.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/start_dir.hpp>
namespace process = boost::process;
#endif

#include "tests/support/sanitizers.h"

namespace test {
namespace {

using os::Descriptor;

constexpr int patience_ms = 60'000;

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// A file, so that the program is never held up by it.
std::pair<Descriptor, Descriptor> make_log_file() {
  Descriptor writer(memfd_create("log", MFD_CLOEXEC));
  Descriptor reader(open(("/proc/self/fd/" + std::to_string(writer.get())).c_str(), O_RDONLY | O_CLOEXEC));
  return {std::move(reader), std::move(writer)};
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

bool append_read(int descriptor, std::string& text) {
  std::array<char, 1 << 16> block;
  const ssize_t count = read(descriptor, block.data(), block.size());
  if (count > 0) text.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

}  // namespace

struct Program::Child : process::child {
  using child::child;
};

Program::Program(const std::vector<std::string>& arguments, const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  auto input = make_pipe();
  auto output = make_pipe();
  auto errors = options.reads_log ? make_log_file() : make_pipe();
  std::vector<std::string> command = options.parent;
  command.emplace_back(test::program_path);
  command.insert(command.end(), arguments.begin(), arguments.end());
  // Boost's own list cannot hold an empty argument.
  const std::vector<char*> pointers = pointers_to(command);
  const auto name_it = [&](auto& launch) {
    launch.exe = pointers[0];
    launch.cmd_line = pointers.data();
  };
  process::environment variables = boost::this_process::environment();
  for (const auto& [name, value] : options.environment) variables.set(name, value);
  // A fork would add the copying of this process to the start-up that the benchmark measures.
  const auto& fd = process::posix::fd;
  child_ = std::make_unique<Child>(process::extend::on_setup(name_it), variables,
                                   process::start_dir(options.folder.empty() ? "." : options.folder.string()),
                                   fd.bind(0, input.first.get()), fd.bind(1, output.second.get()),
                                   fd.bind(2, errors.second.get()), process::posix::use_vfork);
  pid_ = child_->id();
  input_ = std::move(input.second);
  output_ = std::move(output.first);
  errors_ = std::move(errors.first);
  fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
}

Program::~Program() {
  if (!child_->running()) return;
  // Leaks are looked for only when it ends by itself.
  if (is_sanitized() && kill(pid_, SIGTERM) == 0 && eventually([&] { return !child_->running(); })) return;
  kill(pid_, SIGKILL);
  child_->wait();
}

void Program::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(input_.get(), bytes.data(), bytes.size());
    if (count < 0) throw std::runtime_error("the program closed its input");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

bool Program::read_more() {
  pollfd output{output_.get(), POLLIN, 0};
  if (poll(&output, 1, patience_ms) <= 0) throw std::runtime_error("the program is silent; its log: " + log());
  return append_read(output.fd, unread_);
}

std::string Program::line() {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    if (!read_more()) throw std::runtime_error("the program closed its output; its log: " + log());
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::string Program::rest_of_output() {
  while (read_more()) {
  }
  return std::exchange(unread_, {});
}

int Program::exit_status() {
  if (!eventually([&] { return !child_->running(); })) throw std::runtime_error("the program does not end");
  const int status = child_->native_exit_code();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Program::log() {
  while (append_read(errors_.get(), log_)) {
  }
  return log_;
}

long Program::status_value(const std::string& field) const {
  const std::string status = read_file("/proc/" + std::to_string(pid_) + "/status");
  return std::stol(status.substr(status.find(field + ':') + field.size() + 1));
}

Json Program::initialize() {
  Json reply = request("initialize", {{"protocolVersion", "2025-11-25"},
                                      {"capabilities", Json::object()},
                                      {"clientInfo", {{"name", "tests"}, {"version", "1"}}}});
  write("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
  return reply;
}

int Program::send(const std::string& method, const Json& params) {
  write(Json{{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", params}}.dump() + '\n');
  return last_id_;
}

Json Program::request(const std::string& method, const Json& params) {
  const int id = send(method, params);
  while (true) {
    if (Json message = receive(); message.value("id", Json()) == id) return message;
  }
}

Json Program::call(const std::string& tool, const Json& arguments) {
  return tool_result(request("tools/call", {{"name", tool}, {"arguments", arguments}}));
}

Json tool_result(const Json& reply) {
  return Json::parse(reply.at("result").at("content").at(0).at("text").get<std::string>());
}

Finished run(const std::vector<std::string>& arguments, const Program::Options& options) {
  Program program(arguments, options);
  program.close_input();
  std::string output = program.rest_of_output();
  const int status = program.exit_status();
  return {status, std::move(output), program.log()};
}

}  // namespace test
