#pragma once

#include <memory>
#include <string>

#include "policy/catalog/catalog.h"

namespace service {

// Thread-safe.
class AuditSink {
 public:
  virtual ~AuditSink() = default;

  // Returns once the event is stored. Throws std::exception if it cannot be.
  virtual void write(const std::string& event_json) = 0;
};

// Throws AUDIT_UNAVAILABLE, and logs the cause.
void record(AuditSink& sink, const std::string& event_json);

// The logger on which events go to stderr. Its lines are printed as they are.
constexpr const char* audit_logger = "audit";

std::unique_ptr<AuditSink> audit_sink_for(const policy::Catalog& catalog);

}  // namespace service
