#include "server/cli/local_service.h"

#include "server/actions/actions.h"
#include "server/cli/process/log.h"

namespace cli {

service::Mode mode_for(const Options& options) {
  service::Mode mode;
  if (options.allow_actions) mode.action_tools = actions::tools_of;
  return mode;
}

LocalService::LocalService(const Options& options, settings::Configuration configuration, service::Mode mode)
    : deployment_(options, configuration), service_(std::move(configuration), std::move(mode)) {}

void LocalService::run(const char* client, const std::function<void(service::Call)>& work) {
  deployment_.run([&](const std::stop_token& stop) {
    service::Call call{service_.local_caller(), stop};
    call.caller.client = client;
    work(std::move(call));
  });
  flush_log();
}

}  // namespace cli
