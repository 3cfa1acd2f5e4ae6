#include "server/service/audit_event.h"

#include <fmt/chrono.h>

#include <random>

#include "policy/text.h"
#include "server/service/json.h"

namespace service {
namespace {

using policy::Code;

std::string random_uuid() {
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

std::string utc_now() {
  const auto now = std::chrono::system_clock::now();
  const auto milliseconds =
      std::chrono::duration_cast<std::chrono::milliseconds>(now.time_since_epoch()).count() % 1000;
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(now)), milliseconds);
}

bool is_a_guards_refusal(Code code) {
  return policy::contains(
      std::initializer_list<Code>{Code::syntax_error, Code::statement_blocked, Code::relation_not_allowed,
                                  Code::function_not_allowed, Code::input_too_large, Code::cost_exceeded,
                                  Code::tenant_required, Code::unsafe_setup},
      code);
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

double in_milliseconds(std::chrono::steady_clock::duration duration) {
  return static_cast<double>(std::chrono::duration_cast<std::chrono::microseconds>(duration).count()) / 1000;
}

}  // namespace

AuditEvent::AuditEvent(std::string_view tool, const Caller& caller)
    : caller(caller), call_id(random_uuid()), tool(policy::abbreviate(tool, 128)) {}

std::string AuditEvent::to_json() const {
  Json line = Json::object();
  line.get_ref<Json::object_t&>().reserve(20);
  line["version"] = 1;
  line["time"] = utc_now();
  line["event"] = "mcp.call";
  line["call_id"] = call_id;
  line["tool"] = tool;
  line["actor"] = caller.actor;
  line["client"] = or_null(policy::abbreviate(caller.client, 200));
  line["tenant"] = or_null(caller.tenant);
  line["sql"] = or_null(sql);
  line["arguments"] = arguments.empty() ? Json() : Json::parse(arguments);
  line["question"] = or_null(question);
  line["views"] = views;
  line["fingerprint"] = or_null(fingerprint);
  line["decision"] = over_rate || (error && is_a_guards_refusal(*error)) ? "POLICY_DENIED" : "ALLOWED";
  line["error"] = error ? Json(name_of(*error)) : Json();
  line["cost"] = or_null(cost);
  line["row_count"] = or_null(row_count);
  line["truncated"] = truncated;
  line["duration_ms"] = in_milliseconds(std::chrono::steady_clock::now() - caller.received);
  line["pool_wait_ms"] = in_milliseconds(pool_wait);
  return single_line(compact(line));
}

}  // namespace service
