#include "server/audit/sink.h"

#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "server/audit/file.h"
#include "server/audit/table.h"

namespace audit {
namespace {

// Best effort: a client that does not read stderr must not stop calls.
class LogSink final : public Sink {
 public:
  void write(const std::string& event_json) override { logger_->info(event_json); }

 private:
  std::shared_ptr<spdlog::logger> logger_ = spdlog::default_logger()->clone(logger_name);
};

class TableSink final : public Sink {
 public:
  TableSink(const settings::Settings& settings, std::size_t connections)
      : table_(settings.audit.table, settings.audit.url_env, settings.environment, connections) {}

  void write(const std::string& event_json) override { table_.insert(event_json); }

 private:
  Table table_;
};

// All must succeed. Each is tried even so, to keep the event wherever it can be kept.
class EverySink final : public Sink {
 public:
  explicit EverySink(std::vector<std::unique_ptr<Sink>> sinks) : sinks_(std::move(sinks)) {}

  void write(const std::string& event_json) override {
    std::vector<std::string> failures;
    for (const auto& sink : sinks_) {
      try {
        sink->write(event_json);
      } catch (const std::exception& error) {
        failures.emplace_back(error.what());
      }
    }
    if (!failures.empty()) throw std::runtime_error(base::join(failures, "; "));
  }

 private:
  const std::vector<std::unique_ptr<Sink>> sinks_;
};

}  // namespace

void record(Sink& sink, const std::string& event_json) {
  try {
    sink.write(event_json);
  } catch (const std::exception& error) {
    base::log_error("cannot write the audit trail: {}", error.what());
    throw base::Error(base::Code::audit_unavailable, "The call could not be recorded, so its result is withheld.",
                      "Try again shortly. If it goes on, tell the administrator.");
  }
}

std::unique_ptr<Sink> sink_for(const settings::Settings& settings, std::size_t connections) {
  std::vector<std::unique_ptr<Sink>> sinks;
  if (!settings.audit.file.empty()) sinks.push_back(std::make_unique<File>(settings.audit.file));
  if (!settings.audit.url_env.empty()) sinks.push_back(std::make_unique<TableSink>(settings, connections));
  if (sinks.empty()) return std::make_unique<LogSink>();
  return std::make_unique<EverySink>(std::move(sinks));
}

}  // namespace audit
