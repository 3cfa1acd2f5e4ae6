#include "protocol/mcp/list_changes.h"

namespace protocol {

ListChanges::Listener::Listener(ListChanges& changes, std::function<void()> callback) : changes_(changes) {
  const std::lock_guard lock(changes_.mutex_);
  entry_ = changes_.callbacks_.insert(changes_.callbacks_.end(), std::move(callback));
}

ListChanges::Listener::~Listener() {
  const std::lock_guard lock(changes_.mutex_);
  changes_.callbacks_.erase(entry_);
}

void ListChanges::announce() {
  const std::lock_guard lock(mutex_);
  for (const std::function<void()>& callback : callbacks_) callback();
}

}  // namespace protocol
