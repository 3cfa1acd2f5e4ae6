#pragma once

#include <memory>
#include <mutex>

#include "protocol/mcp/list_changes.h"
#include "server/service/service.h"

namespace api {

// The service of the configuration that is in force, for every transport. Thread-safe.
class LiveService {
 public:
  LiveService(settings::Configuration configuration, service::Mode mode);

  const service::Mode& mode() const { return mode_; }

  // Hold it for a whole call, which then sees one configuration whatever is reloaded meanwhile.
  std::shared_ptr<service::Service> current() const;

  // Puts `configuration` in force and tells the clients. If it throws, nothing has changed.
  void replace(settings::Configuration configuration);

  protocol::ListChanges& list_changes() { return list_changes_; }

 private:
  const service::Mode mode_;
  mutable std::mutex mutex_;
  std::shared_ptr<service::Service> current_;
  protocol::ListChanges list_changes_;
};

}  // namespace api
