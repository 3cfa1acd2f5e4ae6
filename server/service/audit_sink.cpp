#include "server/service/audit_sink.h"

#include <spdlog/spdlog.h>

namespace service {
namespace {

// Best effort: a client that does not read stderr must not stop calls.
class LogSink final : public AuditSink {
 public:
  void write(const std::string& event_json) override { logger_->info(event_json); }

 private:
  std::shared_ptr<spdlog::logger> logger_ = spdlog::default_logger()->clone(audit_logger);
};

}  // namespace

std::unique_ptr<AuditSink> audit_sink_for(const policy::Catalog&) { return std::make_unique<LogSink>(); }

}  // namespace service
