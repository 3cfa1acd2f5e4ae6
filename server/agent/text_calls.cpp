#include "server/agent/text_calls.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/service/tool_schemas.h"

namespace agent {
namespace {

constexpr std::string_view fence = "```";
constexpr std::string_view call_word = "CALL ";

ToolCall select_call(std::string_view sql) {
  return {.name = "run_select", .arguments = {{"sql", base::trimmed(sql)}}};
}

bool starts_as_select(std::string_view text) { return text.starts_with("SELECT") || text.starts_with("WITH "); }

// From `NAME {…}`, where the object may span lines and other text may follow it.
ToolCall read_named_call(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::size_t open = line.find('{');
  ToolCall call{.name = base::trimmed(line.substr(0, open)), .arguments = nlohmann::json::object()};
  if (open == std::string::npos) return call;
  for (const std::string_view extent : {line, text}) {
    call.arguments = parse_bounded(extent.substr(open, extent.rfind('}') + 1 - open));
    if (call.arguments.is_object()) break;
  }
  return call;
}

// From what follows an opening fence.
std::optional<ToolCall> read_block(std::string_view text) {
  const std::string_view block = text.substr(0, text.find(fence));
  const std::size_t label_end = std::min(block.find_first_of(" \r\n"), block.size());
  const std::string label = base::ascii_lower(block.substr(0, label_end));
  const std::string code = base::trimmed(block.substr(label_end));
  if (code.starts_with(call_word)) return read_named_call(std::string_view(code).substr(call_word.size()));
  if (base::is_any_of(label, {"sql", "postgresql", "postgres", "pgsql"}) || (label.empty() && starts_as_select(code))) {
    return select_call(code);
  }
  return std::nullopt;
}

}  // namespace

std::string text_call_instructions(const Offer& offer) {
  std::string text = "Make one request in a reply, then stop: its result is the next message.\n";
  if (offer.find("run_select") != nullptr) {
    text += "To run a SELECT, write it in a block:\n```sql\nSELECT …\n```\n";
  }
  text += "To use a tool, write one line: CALL name {\"argument\": \"value\"}\nThe tools, with their JSON Schemas:\n";
  for (const service::Tool& tool : offer.tools()) {
    text += fmt::format("- {}: {} {}\n", tool.name, tool.description, service::input_schema(tool.parameters));
  }
  return text;
}

std::optional<ToolCall> find_text_call(std::string_view text) {
  if (starts_as_select(text)) return select_call(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if ((at == 0 || text[at - 1] == '\n') && rest.starts_with(call_word)) {
      return read_named_call(rest.substr(call_word.size()));
    }
    if (!rest.starts_with(fence)) continue;
    if (std::optional<ToolCall> call = read_block(rest.substr(fence.size()))) return call;
    at = std::min(text.find(fence, at + fence.size()), text.size()) + fence.size() - 1;
  }
  return std::nullopt;
}

bool has_prose(std::string_view text) {
  return !starts_as_select(text) && !text.starts_with(call_word) && !(text.starts_with(fence) && text.ends_with(fence));
}

}  // namespace agent
