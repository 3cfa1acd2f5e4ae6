#include "server/agent/offer.h"

#include <fmt/core.h>

#include "base/text.h"

namespace agent {
namespace {

service::Tool decline_tool_named(std::string name) {
  policy::Parameter reason{.name = "reason"};
  std::vector<std::string> meanings;
  for (const DeclineReason& known : decline_reasons) {
    reason.choices.emplace_back(known.name);
    meanings.push_back(fmt::format("{}: {}", known.name, known.meaning));
  }
  reason.description = base::join(meanings, "; ") + '.';
  return {.name = std::move(name),
          .description = "Say no to the user, or ask them back, and end.",
          .parameters = {reason, {.name = "explanation", .description = "One sentence, in the question's language."}}};
}

}  // namespace

const DeclineReason& reason_named(std::string_view name) {
  const auto* reason = std::ranges::find(decline_reasons, name, &DeclineReason::name);
  return reason == decline_reasons.end() ? decline_reasons.back() : *reason;
}

Offer::Offer(const std::vector<service::Tool>& all_tools) {
  for (const service::Tool& tool : all_tools) {
    if (!tool.only_reads) continue;
    tools_.push_back(tool);
    // The audit trail gets the asker's own words, not the model's account of them.
    if (tool.sql.empty()) {
      std::erase_if(tools_.back().parameters, [](const policy::Parameter& one) { return one.name == "question"; });
    }
  }
  std::string name = "decline";
  while (find(name) != nullptr) name += '_';
  tools_.push_back(decline_tool_named(std::move(name)));
}

const service::Tool* Offer::find(std::string_view name) const {
  const auto found = std::ranges::find(tools_, name, &service::Tool::name);
  return found == tools_.end() ? nullptr : &*found;
}

std::vector<std::string> Offer::names() const {
  std::vector<std::string> names;
  names.reserve(tools_.size());
  for (const service::Tool& tool : tools_) names.push_back(tool.name);
  return names;
}

}  // namespace agent
