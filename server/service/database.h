#pragma once

#include <optional>

#include "server/service/rate_limit.h"
#include "server/service/role.h"

namespace service {

// One database: its catalog, its roles with their pools and facts, and its own limits on calls. Thread-safe.
class Database {
 public:
  struct Options {
    bool allow_actions = false;
    bool many_actors = false;
    std::size_t default_calls_per_minute = 0;
    // Beside other databases, its share of the server's threads: so that, when it is slow, they still have some.
    std::optional<CallSlots::Limits> threads;
  };

  // Connects to nothing yet. Throws std::runtime_error when the environment lacks what its actions need.
  Database(policy::Catalog catalog, const base::Environment& environment, const Options& options);

  const std::string& name() const { return catalog_.name; }
  const policy::Catalog& catalog() const { return catalog_; }
  RateLimit& rate_limit() { return rate_limit_; }

  Role& reader() { return reader_; }
  database::Pool::Usage pool_usage() const { return reader_.usage(); }
  // Null unless it has actions, and they are allowed.
  Role* writer() { return writer_ ? &*writer_ : nullptr; }

  // Whether it answers, if its pool shows that.
  std::optional<bool> evident_readiness() const;
  // Else by asking it. That reads no view, so it is no call.
  bool is_ready(Call::Clock::time_point deadline);

 private:
  const policy::Catalog catalog_;
  RateLimit rate_limit_;
  const std::unique_ptr<CallSlots> threads_;
  Role reader_;
  std::optional<Role> writer_;
};

// The tenant of a caller who has no token.
std::string local_tenant(const policy::Catalog& catalog, const base::Environment& environment);

}  // namespace service
