#include "server/api/metrics.h"

#include <fmt/core.h>

namespace api {
namespace {

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP mcp_sql_{0} {2}\n# TYPE mcp_sql_{0} {1}\n", name, type, help);
}

template <class Number>
std::string sample(std::string_view name, const std::string& labels, Number value) {
  return fmt::format("mcp_sql_{}{} {}\n", name, labels.empty() ? "" : '{' + labels + '}', value);
}

std::string family(std::string_view name, std::string_view type, std::string_view help,
                   const std::map<std::string, std::size_t>& samples) {
  std::string text = heading(name, type, help);
  for (const auto& [labels, value] : samples) text += sample(name, labels, value);
  return text;
}

// With a comma after it; nothing for no name.
std::string label_of(std::string_view database) {
  return database.empty() ? "" : fmt::format(R"(database="{}",)", database);
}

std::string pools_as_text(const std::deque<service::Database>& databases) {
  std::map<std::string, std::size_t> sizes;
  std::map<std::string, std::size_t> connections;
  std::map<std::string, std::size_t> waiting;
  for (const service::Database& database : databases) {
    const database::Pool::Usage pool = database.pool_usage();
    const std::string label = label_of(databases.size() > 1 ? database.name() : "");
    const std::string alone = label.substr(0, label.size() - 1);
    sizes[alone] = pool.size;
    connections[label + R"(state="idle")"] = pool.open - pool.in_use;
    connections[label + R"(state="in_use")"] = pool.in_use;
    waiting[alone] = pool.waiting;
  }
  return family("pool_size", "gauge", "The most connections that the pool opens.", sizes) +
         family("pool_connections", "gauge", "Open connections.", connections) +
         family("pool_waiting", "gauge", "Calls in the pool's queue.", waiting);
}

}  // namespace

void Metrics::Histogram::add(std::chrono::duration<double> time) {
  for (std::size_t i = 0; i < bounds.size(); ++i) within[i] += time.count() <= bounds[i] ? 1 : 0;
  ++count;
  sum += time.count();
}

std::string Metrics::Histogram::as_text(std::string_view name, const std::string& label) const {
  const auto bucket = [&](auto bound, std::size_t calls) {
    return sample(fmt::format("{}_bucket", name), fmt::format(R"({}{}le="{}")", label, label.empty() ? "" : ",", bound),
                  calls);
  };
  std::string text;
  for (std::size_t i = 0; i < bounds.size(); ++i) text += bucket(bounds[i], within[i]);
  return text + bucket("+Inf", count) + sample(fmt::format("{}_sum", name), label, sum) +
         sample(fmt::format("{}_count", name), label, count);
}

void Metrics::observe(const service::Finished& call) {
  const audit::Event& event = call.event;
  const std::string tool = fmt::format(R"(tool="{}")", call.known_tool);
  const std::string outcome = fmt::format(R"({}{},decision="{}",error="{}")", label_of(call.database), tool,
                                          event.decision(), event.error ? name_of(*event.error) : "none");
  const std::lock_guard lock(mutex_);
  ++calls_[outcome];
  for (const base::Warning& warning : call.warnings) ++warnings_[fmt::format(R"(code="{}")", name_of(warning.code))];
  truncations_ += event.truncated ? 1 : 0;
  durations_[tool].add(event.duration);
  if (event.pool_wait.count() > 0) pool_waits_.add(event.pool_wait);
}

void Metrics::count_stranger(bool gets_event) {
  const std::lock_guard lock(mutex_);
  ++(gets_event ? strangers_with_event_ : strangers_counted_);
}

std::string Metrics::as_text(const std::deque<service::Database>& databases) const {
  const std::lock_guard lock(mutex_);
  std::string text = family("calls_total", "counter", "Calls, refused ones too.", calls_);
  text += family("strangers_refused_total", "counter", "Requests refused for their token, host or origin.",
                 {{R"(audit="event")", strangers_with_event_}, {R"(audit="count")", strangers_counted_}});
  text += family("warnings_total", "counter", "Warnings in results.", warnings_);
  text += family("truncations_total", "counter", "Results that were cut short.", {{"", truncations_}});
  text += heading("call_duration_seconds", "histogram", "From a call's arrival to its result.");
  for (const auto& [tool, durations] : durations_) text += durations.as_text("call_duration_seconds", tool);
  text += heading("pool_wait_seconds", "histogram", "How long calls waited for a database connection.");
  text += pool_waits_.as_text("pool_wait_seconds");
  return text + pools_as_text(databases);
}

}  // namespace api
