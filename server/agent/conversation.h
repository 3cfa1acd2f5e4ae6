#pragma once

#include <string>
#include <vector>

#include "server/agent/agent.h"
#include "server/agent/model_reply.h"
#include "server/agent/offer.h"

namespace agent {

// What the model is sent. User and assistant strictly alternate, since the chat templates of Mistral, Gemma and Llama
// refuse anything else. The model's own messages go back as they came, since Gemini and DeepSeek look in them for the
// reasoning that they sent.
class Conversation {
 public:
  // `known_results` are those of calls that were made for the model beforehand.
  Conversation(const settings::Model& model, const std::string& description, const Offer& offer,
               const std::vector<std::string>& known_results, const Question& question);

  std::string request() const;

  // `results` has one for each call that the reply makes.
  void add_results(const ModelReply& reply, const std::vector<std::string>& results);
  // For a reply whose calls, if it has any, are not run.
  void add_correction(const ModelReply& reply, const std::string& correction);

  // Gives an empty reasoning_content to each of the model's messages that has none. False if there was no such message.
  bool fill_in_reasoning();

 private:
  void say(const std::string& role, const std::string& text);

  bool has_tool_calls_;
  nlohmann::json request_;
};

}  // namespace agent
