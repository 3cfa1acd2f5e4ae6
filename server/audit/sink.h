#pragma once

#include <memory>
#include <string>

#include "server/settings/settings.h"

namespace audit {

// Thread-safe.
class Sink {
 public:
  virtual ~Sink() = default;

  // Returns once the event is stored. Throws std::exception if it cannot be.
  virtual void write(const std::string& event_json) = 0;
};

// Throws AUDIT_UNAVAILABLE, and logs the cause.
void record(Sink& sink, const std::string& event_json);

// The logger on which events go to stderr. Its lines are printed as they are.
constexpr const char* logger_name = "audit";

// A table gets up to so many `connections`.
std::unique_ptr<Sink> sink_for(const settings::Settings& settings, std::size_t connections);

}  // namespace audit
