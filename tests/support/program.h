#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/os/descriptor.h"
#include "tests/support/server.h"

namespace test {

using Environment = std::map<std::string, std::string>;

// The real program, with pipes to its input and output. It is killed when this ends.
class Program {
 public:
  struct Options {
    Environment environment;  // Added to ours.
    std::filesystem::path folder;
    bool reads_log = true;            // When false, stderr is a pipe that only log() reads.
    std::vector<std::string> parent;  // A command that is given ours as further arguments, and runs it.
  };

  Program(const std::vector<std::string>& arguments, const Options& options);
  Program(const Program&) = delete;
  ~Program();

  pid_t pid() const { return pid_; }
  void write(std::string_view bytes) const;
  void close_input() { input_ = os::Descriptor(); }
  void close_output() { output_ = os::Descriptor(); }

  // These throw if the program stays silent, or keeps running, for too long.
  std::string line();
  std::string rest_of_output();
  int exit_status();

  // What it has written to stderr so far.
  std::string log();
  // A number from /proc/PID/status, such as "VmHWM" in KiB.
  long status_value(const std::string& field) const;

  // As a client of MCP's legacy era. send() returns the request's id; call() gives the result or error object.
  Json initialize();
  int send(const std::string& method, const Json& params = Json::object());
  int send_select(const std::string& sql) {
    return send("tools/call", {{"name", "run_select"}, {"arguments", {{"sql", sql}}}});
  }
  Json receive() { return Json::parse(line()); }
  Json request(const std::string& method, const Json& params = Json::object());
  Json call(const std::string& tool, const Json& arguments = Json::object());
  Json select(const std::string& sql) { return call("run_select", {{"sql", sql}}); }

 private:
  struct Child;

  bool read_more();

  pid_t pid_ = 0;
  std::unique_ptr<Child> child_;
  os::Descriptor input_;
  os::Descriptor output_;
  os::Descriptor errors_;
  std::string unread_;
  std::string log_;
  int last_id_ = 0;
};

// The result or error object in a reply to tools/call.
Json tool_result(const Json& reply);

struct Finished {
  int status;
  std::string output;
  std::string log;
};

Finished run(const std::vector<std::string>& arguments, const Program::Options& options = {});

}  // namespace test
