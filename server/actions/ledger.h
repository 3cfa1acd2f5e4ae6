#pragma once

#include <optional>
#include <string>

#include "policy/catalog/names.h"
#include "server/database/connection/transaction.h"

namespace database {

// One row of the table of sql/action_ledger.sql. The methods throw SqlFailure.
struct LedgerEntry {
  struct Applied {
    std::string call_id;
    std::string result;  // JSON.
  };

  // What was recorded under this key. Throws IDEMPOTENCY_CONFLICT if it was for other arguments.
  std::optional<Applied> find(Transaction& transaction) const;
  bool exists(Transaction& transaction) const;

  // The row that says that a person did not approve this call's question. It leaves the key free for a new question.
  LedgerEntry refusal_of(const std::string& call_id) const;

  // False if the key is taken. Waits for a transaction that is claiming it, and fails with 40001 if that one commits.
  bool claim(Transaction& transaction, const std::string& call_id) const;
  void complete(Transaction& transaction, const std::string& result_json) const;

  policy::Name table;
  std::string tenant;
  std::string actor;
  std::string action;
  std::string key;
  std::string arguments;  // JSON.
};

}  // namespace database
