#pragma once

#include <string>
#include <vector>

#include "server/agent/agent.h"
#include "server/agent/model_reply.h"
#include "server/agent/offer.h"

namespace agent {

// What the model is sent. User and assistant strictly alternate, and each call has a message to itself, since the chat
// templates of Mistral, Gemma and Llama refuse anything else.
class Conversation {
 public:
  // `known_results` are those of calls that were made for the model beforehand.
  Conversation(const settings::Model& model, const std::string& description, const Offer& offer,
               const std::vector<std::string>& known_results, const Question& question);

  std::string request() const;

  void add_call(const ModelReply& reply, const ToolCall& call, const std::string& result);
  void add_correction(const ModelReply& reply, const std::string& correction);

 private:
  void say(const std::string& role, const std::string& text);

  bool has_tool_calls_;
  nlohmann::json request_;
};

}  // namespace agent
