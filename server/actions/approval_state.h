#pragma once

#include <chrono>
#include <string>

#include "base/environment.h"
#include "server/actions/ledger.h"

namespace actions {

// Signs what a client carries between a prompt and its answer, so that any replica can take the answer.
class ApprovalStates {
 public:
  struct Opened {
    std::string call_id;
    std::string row_mark;
  };

  // Without the variable, the key is this process's own. Throws std::runtime_error for a key that is too short.
  ApprovalStates(const std::string& key_variable, const base::Environment& environment);

  // The state holds for this entry alone: its tenant, actor, action, key and arguments.
  std::string seal(const database::LedgerEntry& entry, const Opened& contents, std::chrono::milliseconds life) const;
  // Throws NOT_CONFIRMED for a state that is forged, expired or another entry's.
  Opened open(const database::LedgerEntry& entry, const std::string& state) const;

  // Equal for equal rows, and tells nothing else of them.
  std::string mark_of(const std::string& row) const;

 private:
  std::string signature_of(const database::LedgerEntry& entry, const std::string& payload) const;

  std::string key_;
};

}  // namespace actions
