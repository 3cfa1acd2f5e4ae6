#include "server/api/live_service.h"

namespace api {

LiveService::LiveService(settings::Configuration configuration, service::Mode mode)
    : mode_(std::move(mode)), current_(std::make_shared<service::Service>(std::move(configuration), mode_)) {}

std::shared_ptr<service::Service> LiveService::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void LiveService::replace(settings::Configuration configuration) {
  auto service = std::make_shared<service::Service>(std::move(configuration), mode_);
  {
    const std::lock_guard lock(mutex_);
    current_.swap(service);
  }
  service.reset();  // Before telling clients, so that its connections make room for the new ones.
  list_changes_.announce();
}

}  // namespace api
