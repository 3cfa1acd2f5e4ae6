#pragma once

#include "server/cli/commands.h"
#include "server/cli/process/deployment.h"
#include "server/service/service.h"

namespace cli {

service::Mode mode_for(const Options& options);

// For a command that makes its calls as the local user, and then ends.
class LocalService {
 public:
  LocalService(const Options& options, settings::Configuration configuration, service::Mode mode = {});

  service::Service& operator*() { return service_; }
  service::Service* operator->() { return &service_; }

  // A signal stops the call. `client` is its name in the audit trail.
  void run(const char* client, const std::function<void(service::Call)>& work);

 private:
  Deployment deployment_;
  service::Service service_;
};

}  // namespace cli
