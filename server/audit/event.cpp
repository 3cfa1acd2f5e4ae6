#include "server/audit/event.h"

#include <fmt/core.h>

#include <random>

#include "base/iso_time.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace audit {
namespace {

using base::Json;

using base::Code;

std::string utc_now() { return base::iso_time(floor<std::chrono::milliseconds>(std::chrono::system_clock::now())); }

bool is_a_guards_refusal(Code code) {
  return base::contains(
      std::initializer_list<Code>{Code::syntax_error, Code::statement_blocked, Code::relation_not_allowed,
                                  Code::function_not_allowed, Code::input_too_large, Code::cost_exceeded,
                                  Code::tenant_required, Code::unsafe_setup, Code::not_confirmed, Code::row_changed},
      code);
}

double in_milliseconds(std::chrono::steady_clock::duration duration) {
  return static_cast<double>(std::chrono::duration_cast<std::chrono::microseconds>(duration).count()) / 1000;
}

// Written straight as text, since every call pays for it.
class Line {
 public:
  Line(std::string_view kind, const Event& event, const std::string& call_id) {
    json_.reserve(512 + event.sql.size());
    text("time", utc_now()).text("event", kind).text("call_id", call_id).text("tool", event.tool);
    text("actor", event.actor).text("client", base::abbreviate(event.client, 200));
    text("tenant", event.tenant);
    if (!event.database.empty()) text("database", event.database);
  }

  Line& json(std::string_view key, std::string_view value) {
    json_.append(",\"").append(key).append("\":").append(value.empty() ? "null" : value);
    return *this;
  }
  Line& text(std::string_view key, std::string_view value) { return json(key, value.empty() ? "" : quoted(value)); }
  Line& texts(std::string_view key, std::vector<std::string> values) {
    for (std::string& value : values) value = quoted(value);
    return json(key, '[' + base::join(values, ",") + ']');
  }
  template <class Number>
  Line& number(std::string_view key, const std::optional<Number>& value) {
    return json(key, value ? fmt::format("{}", *value) : "");
  }
  std::string end() { return base::single_line(std::move(json_ += '}')); }

 private:
  static std::string quoted(std::string_view value) {
    if (!base::is_utf8(value)) return base::compact(Json(value));
    std::string text;
    base::append_json_string(text, value);
    return text;
  }

  std::string json_ = R"({"version":1)";
};

}  // namespace

std::string new_call_id() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  const std::uint64_t high = generator();
  const std::uint64_t low = generator();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32U, (high >> 16U) & 0xFFFFU, high & 0xFFFU,
                     0x8000U | (low >> 50U), low & 0xFFFF'FFFF'FFFFU);
}

std::string_view Event::decision() const {
  return turned_away || (error && is_a_guards_refusal(*error)) ? "POLICY_DENIED" : "ALLOWED";
}

std::string Event::to_json() const {
  Line line("mcp.call", *this, call_id);
  line.text("sql", sql).json("arguments", arguments).text("question", base::abbreviate(question, 2000));
  line.texts("views", views).text("fingerprint", fingerprint.valid() ? fingerprint.get() : "");
  line.text("decision", decision()).text("error", error ? name_of(*error) : "");
  if (!reason.empty()) line.text("reason", reason);
  line.number("cost", cost).number("row_count", row_count).json("truncated", truncated ? "true" : "false");
  if (follow_up_rows > 0) line.number<std::size_t>("follow_up_rows", follow_up_rows);
  line.number<double>("duration_ms", in_milliseconds(duration));
  return line.number<double>("pool_wait_ms", in_milliseconds(pool_wait)).end();
}

std::string Event::to_json(const Step& step) const {
  Line line(step.name, *this, step.replay_of.empty() ? call_id : step.replay_of);
  line.json("arguments", arguments).texts("views", views);
  if (!step.answer.empty()) line.text("answer", step.answer);
  if (!step.replay_of.empty()) line.json("replayed", "true");
  return line.end();
}

std::string refusals_to_json(std::size_t count) {
  Line line("http.refusals", {}, new_call_id());
  line.json("arguments", "").texts("views", {}).text("decision", "POLICY_DENIED");
  return line.number<std::size_t>("count", count).end();
}

}  // namespace audit
