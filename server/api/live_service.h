#pragma once

#include <memory>
#include <mutex>

#include "protocol/list_changes.h"
#include "server/service/service.h"

namespace api {

// The service of the catalog that is in force, for every transport. Thread-safe.
class LiveService {
 public:
  explicit LiveService(policy::Catalog catalog);

  // Hold it for a whole call, which then sees one catalog whatever is reloaded meanwhile.
  std::shared_ptr<service::Service> current() const;

  // Puts `catalog` in force and tells the clients. If it throws, nothing has changed.
  void replace(policy::Catalog catalog);

  protocol::ListChanges& list_changes() { return list_changes_; }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<service::Service> current_;
  protocol::ListChanges list_changes_;
};

}  // namespace api
