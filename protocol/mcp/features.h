// What a server offers, in terms that know neither the transport nor the protocol's era.
#pragma once

#include <chrono>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/mcp/list_changes.h"

namespace protocol {

struct ServerInfo {
  std::string name;
  std::string version;
};

struct Tool {
  std::string name;
  std::string description;
  std::string input_schema;  // Compact JSON, like the next.
  std::string output_schema;
  bool read_only = true;
};

struct Resource {
  std::string uri;
  std::string name;
  std::string description;
};

struct ResourcePage {
  std::vector<Resource> resources;
  std::string next_cursor;
};

enum class Answer { none, yes, no, dismissed };

// How a call can put a yes-or-no question to the client's user. As it starts out, it cannot.
struct Elicitation {
  // In the legacy era, this waits for the answer.
  std::function<Answer(const std::string& prompt, std::chrono::steady_clock::time_point deadline)> ask;
  // In the modern era, the call returns the question and a state, and is repeated with that state and the answer.
  bool by_retry = false;
  std::string state;
  Answer answer = Answer::none;
};

struct Call {
  std::string client;  // Its name and version, as it gave them.
  std::stop_token stop;
  std::chrono::steady_clock::time_point received;
  bool queue_is_full = false;  // Then the call runs on the transport's own thread, and must be refused at once.
  Elicitation elicitation;
};

// A result or error object as compact, well-formed JSON. It is written into the reply without being parsed again.
struct Outcome {
  std::string json;
  bool is_error = false;
  std::string prompt;  // With `state`, in place of the rest, where elicitation is by retry.
  std::string state;
};

// Every method may be called from several threads at once. Only call_tool, read_resource and note_malformed may
// block, and each call that a client attempts reaches exactly one of them.
class Features {
 public:
  virtual ~Features() = default;

  virtual ServerInfo info() const = 0;
  virtual std::string instructions() const = 0;
  virtual std::vector<Tool> tools() const = 0;
  virtual ListChanges& list_changes() = 0;

  // These return nothing for an unknown tool, cursor or URI. `arguments` is an object; resources are JSON.
  virtual std::optional<Outcome> call_tool(const std::string& name, const nlohmann::json& arguments,
                                           const Call& call) = 0;
  virtual std::optional<ResourcePage> resources(std::string_view cursor) const = 0;
  virtual std::optional<Outcome> read_resource(const std::string& uri, const Call& call) = 0;

  // Hears of a call that the protocol refuses. `name` is the tool that it names, or else its method. `arguments` is an
  // object, with what could be read of them.
  virtual void note_malformed(std::string_view name, const nlohmann::json& arguments, const Call& call) = 0;
};

}  // namespace protocol
