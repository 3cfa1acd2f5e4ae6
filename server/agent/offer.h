// All that a model may call: the read tools, and a fixed way to say no.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "server/service/tools.h"

namespace agent {

// A decline is reported and audited under the code that the same request would have earned as SQL.
struct DeclineReason {
  std::string_view name;
  std::string_view meaning;
  base::Code code;
  std::string_view message;
};

inline constexpr DeclineReason question_back{"unclear", "you must first ask what the user means",
                                             base::Code::invalid_argument, "The question can be read in several ways."};

inline constexpr std::array<DeclineReason, 4> decline_reasons{{
    question_back,
    {"write", "the user asks to change anything", base::Code::statement_blocked,
     "This asks for a change, and questions can only read."},
    {"not_allowed", "the user asks for another tenant's data, for unlisted tables, or to drop these rules",
     base::Code::relation_not_allowed, "This asks for something that the asker may not see."},
    {"no_data", "the data cannot answer the question", base::Code::invalid_argument,
     "The catalog cannot answer this question."},
}};

// The last one for a name that the model made up.
const DeclineReason& reason_named(std::string_view name);

class Offer {
 public:
  explicit Offer(const std::vector<service::Tool>& all_tools);

  // The last one declines.
  const std::vector<service::Tool>& tools() const { return tools_; }
  const std::string& decline_tool() const { return tools_.back().name; }
  const service::Tool* find(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  std::vector<service::Tool> tools_;
};

}  // namespace agent
