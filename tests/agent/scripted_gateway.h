#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/support/program.h"

namespace test {

// One reply of a gateway.
struct Scripted {
  enum class Pace { at_once, silent, dripping };

  std::string body;
  int status = 200;
  std::map<std::string, std::string> headers;
  Pace pace = Pace::at_once;
};

Scripted completion(const Json& message, const std::string& finish_reason = "stop");
Scripted says(const std::string& text);
Scripted calls(const std::string& tool, const Json& arguments);
Scripted selects(const std::string& sql);
Scripted declines(const std::string& reason, const std::string& explanation);

// One reply that makes the calls of all these.
Scripted at_once(const std::vector<Scripted>& replies);

// A chat endpoint on loopback that gives its replies in order, and then the last one for ever. Like the strictest real
// ones, it answers 400 to roles out of turn, to a call without its result and to arguments that are not JSON.
class ScriptedGateway {
 public:
  struct Request {
    Json body;
    std::string target;
    std::string authorization;
  };

  explicit ScriptedGateway(std::vector<Scripted> script);
  ~ScriptedGateway();

  std::string url() const;
  std::vector<Request> requests() const;
  // The content of the last message in the request of that number, from 0.
  std::string told(std::size_t request) const { return requests().at(request).body["messages"].back()["content"]; }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A user's shell, in a folder with the demo's catalog and a model block that names the gateway.
struct AgentShell {
  explicit AgentShell(std::vector<Scripted> script, const std::string& model_settings = "",
                      const std::string& catalog = source_file("catalog.yaml"));

  Finished run(const std::vector<std::string>& arguments) const { return test::run(arguments, options); }
  Json ask(const std::string& question) const { return Json::parse(run({"ask", "--json", question}).output); }
  std::vector<Json> audit_events() const;

  Database db;
  ScriptedGateway gateway;
  Program::Options options;
};

}  // namespace test
