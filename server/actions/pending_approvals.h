#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "server/actions/ledger.h"

namespace actions {

// The approvals that a person has yet to give, by their call's id. Thread-safe.
class PendingApprovals {
 public:
  // Each may hold a thread for minutes, and reads need some too.
  static constexpr std::size_t most = 64;
  static constexpr std::size_t most_per_actor = 32;

  struct Approval {
    database::LedgerEntry entry;
    std::chrono::steady_clock::time_point expiry;
    bool is_answered_by_retry = false;  // Then the answer may go to another replica.
  };
  using ByCall = std::map<std::string, Approval>;

  // One for the process, since they outlast a reload of the catalog.
  static PendingApprovals& of_this_process();

  // False if there is no room. A call that asks again keeps its place.
  bool add(const std::string& call_id, const Approval& approval);
  void remove(const std::string& call_id);
  ByCall all() const;

 private:
  mutable std::mutex mutex_;
  ByCall approvals_;
};

}  // namespace actions
