#include "server/api/live_service.h"

namespace api {
namespace {

std::shared_ptr<service::Service> service_for(policy::Catalog catalog, const service::Mode& mode) {
  auto audit = service::audit_sink_for(catalog);
  return std::make_shared<service::Service>(std::move(catalog), std::move(audit), mode);
}

}  // namespace

LiveService::LiveService(policy::Catalog catalog, service::Mode mode)
    : mode_(std::move(mode)), current_(service_for(std::move(catalog), mode_)) {}

std::shared_ptr<service::Service> LiveService::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void LiveService::replace(policy::Catalog catalog) {
  std::shared_ptr<service::Service> service = service_for(std::move(catalog), mode_);
  {
    const std::lock_guard lock(mutex_);
    current_.swap(service);
  }
  service.reset();  // Before telling clients, so that its connections make room for the new ones.
  list_changes_.announce();
}

}  // namespace api
