#include "server/database/execute/probes.h"

#include <libpq-fe.h>

namespace database {
namespace {

[[noreturn]] void give_up(Connection& connection) {
  connection.discard();
  throw SqlFailure(connection_lost, "the connection was lost");
}

// After a failure PostgreSQL skips to the next Sync, so each probe has one of its own.
void send_probe(Connection& connection, const std::string& statement) {
  for (const char* sql : {"ROLLBACK TO probe", statement.c_str()}) {
    if (PQsendQueryParams(connection.handle(), sql, 0, nullptr, nullptr, nullptr, nullptr, 0) == 0) give_up(connection);
  }
  if (!connection.send_pipeline()) give_up(connection);
}

ProbeResult receive_probe(Connection& connection) {
  ProbeResult probe;
  while (connection.is_usable()) {
    const Result result = connection.next_result();
    if (!result) continue;  // The null that ends each statement's results.
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_PIPELINE_SYNC) return probe;
    if (status == PGRES_TUPLES_OK) probe.has_rows = PQntuples(result.get()) > 0;
    if (status == PGRES_FATAL_ERROR) probe.failure = failure_in(*result);
  }
  give_up(connection);
}

}  // namespace

std::vector<ProbeResult> run_probes(Transaction& transaction, std::span<const std::string> statements) {
  transaction.query("SAVEPOINT probe");
  Connection& connection = transaction.connection();
  const Pipeline pipeline_mode(connection);
  for (const std::string& statement : statements) send_probe(connection, statement);
  std::vector<ProbeResult> results(statements.size());
  for (ProbeResult& result : results) result = receive_probe(connection);
  return results;
}

}  // namespace database
