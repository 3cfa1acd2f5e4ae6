#include "server/actions/ledger.h"

#include <fmt/core.h>

#include "server/database/connection/failure.h"

namespace database {
namespace {

constexpr const char* is_this_entry = "(tenant, actor, action, idempotency_key) = ($1, $2, $3, $4)";

}  // namespace

std::optional<LedgerEntry::Applied> LedgerEntry::find(Transaction& transaction) const {
  const std::vector<Row> rows = transaction.query(
      fmt::format("SELECT arguments = $5::jsonb AS has_same_arguments, result, call_id FROM {} WHERE {}",
                  quote_name(table), is_this_entry),
      {tenant, actor, action, key, arguments});
  if (rows.empty()) return std::nullopt;
  if (!rows[0].flag("has_same_arguments")) {
    throw base::Error(base::Code::idempotency_conflict, "This idempotency_key was used with other arguments.",
                      "For a new request, use a new key. For a retry, send the same arguments.");
  }
  if (rows[0].is_null("result")) throw SqlFailure("XX000", "a row of the ledger has no result");
  return Applied{rows[0].text("call_id"), rows[0].text("result")};
}

bool LedgerEntry::exists(Transaction& transaction) const {
  const std::string select = fmt::format("SELECT true FROM {} WHERE {}", quote_name(table), is_this_entry);
  return !transaction.query(select, {tenant, actor, action, key}).empty();
}

// No action's name has a space.
LedgerEntry LedgerEntry::refusal_of(const std::string& call_id) const {
  return {table, tenant, actor, "declined " + action, call_id, arguments};
}

bool LedgerEntry::claim(Transaction& transaction, const std::string& call_id) const {
  const std::string insert = fmt::format(
      "INSERT INTO {} (tenant, actor, action, idempotency_key, arguments, call_id) VALUES ($1, $2, $3, $4, $5, $6) "
      "ON CONFLICT DO NOTHING RETURNING true",
      quote_name(table));
  return !transaction.query(insert, {tenant, actor, action, key, arguments, call_id}).empty();
}

void LedgerEntry::complete(Transaction& transaction, const std::string& result_json) const {
  const std::string update =
      fmt::format("UPDATE {} SET result = $5 WHERE {} RETURNING true", quote_name(table), is_this_entry);
  if (transaction.query(update, {tenant, actor, action, key, result_json}).empty()) {
    throw SqlFailure("XX000", "the ledger's row could not be completed");
  }
}

}  // namespace database
