#include "server/database/connection/pipeline.h"

#include <libpq-fe.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "server/database/connection/failure.h"

namespace database {
namespace {

std::string field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : base::abbreviate(text, 400);
}

// A pooler may send only the field that PostgreSQL translates.
bool is_fatal(const PGresult* result) {
  return field_of(result, PG_DIAG_SEVERITY_NONLOCALIZED) == "FATAL" || field_of(result, PG_DIAG_SEVERITY) == "FATAL";
}

}  // namespace

Pipeline::Pipeline(Connection& connection) : connection_(connection) {
  if (!connection.begin_pipeline()) fail(nullptr, Step::own);
}

Pipeline::~Pipeline() { connection_.end_pipeline(); }

void Pipeline::queue_confirmation(const std::string& sql) {
  queued(PQsendPrepare(connection_.handle(), "", sql.c_str(), 0, nullptr), Step::confirm);
}

void Pipeline::queue_own(const std::string& sql, const Parameters& parameters) {
  queue(sql, parameters, {});
  steps_.back() = Step::own;
}

void Pipeline::queue_description(const std::string& sql, const std::vector<TypeId>& types) {
  queued(PQsendPrepare(connection_.handle(), "", sql.c_str(), static_cast<int>(types.size()), types.data()),
         Step::parse);
  queued(PQsendDescribePrepared(connection_.handle(), ""), Step::callers);
}

void Pipeline::queue(const std::string& sql, const Parameters& parameters, const std::vector<TypeId>& types) {
  queued(PQsendQueryParams(connection_.handle(), sql.c_str(), static_cast<int>(parameters.size()),
                           types.empty() ? nullptr : types.data(), pointers_to(parameters).data(), nullptr, nullptr, 0),
         Step::callers);
}

void Pipeline::queue_preparing(const char* name, const std::string& sql) {
  if (base::contains(connection_.prepared_names(), name)) return;
  queued(PQsendPrepare(connection_.handle(), name, sql.c_str(), 0, nullptr), Step::prepare);
  names_to_prepare_.push_back(name);
}

void Pipeline::queue_own_prepared(const char* name, const Parameters& parameters) {
  queued(PQsendQueryPrepared(connection_.handle(), name, static_cast<int>(parameters.size()),
                             pointers_to(parameters).data(), nullptr, nullptr, 0),
         Step::own);
}

void Pipeline::queue_prepared(const char* name) {
  queue_own_prepared(name, {});
  steps_.back() = Step::callers;
}

void Pipeline::queue_forgetting(const char* name) {
  if (std::erase(connection_.prepared_names(), name) == 0) return;
  queue_own(std::string("DEALLOCATE ") + name);
  steps_.back() = Step::forget;
  name_to_forget_ = name;
}

void Pipeline::read_row_by_row() {
  if (PQsetSingleRowMode(connection_.handle()) == 0) fail(nullptr, Step::own);
}

void Pipeline::queued(int succeeded, Step step) {
  if (succeeded == 0) fail(nullptr, step);
  steps_.push_back(step);
}

void Pipeline::send() {
  if (!connection_.send_pipeline()) fail(nullptr, Step::own);
}

Result Pipeline::next() {
  for (; !steps_.empty(); steps_.pop_front()) {
    const Step step = steps_.front();
    Result result = connection_.next_result();
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_SINGLE_TUPLE) return result;
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) fail(result.get(), step);
    connection_.count_success();
    connection_.next_result();  // The null that ends each statement's results.
    if (step == Step::prepare) {
      connection_.prepared_names().emplace_back(names_to_prepare_.front());
      names_to_prepare_.pop_front();
    }
    if (step == Step::callers) {
      steps_.pop_front();
      return result;
    }
  }
  return {nullptr, PQclear};
}

void Pipeline::fail(const PGresult* result, Step step) {
  const std::string state = field_of(result, PG_DIAG_SQLSTATE);
  if (state.empty()) {
    connection_.discard();
    const std::string message = base::abbreviate(PQerrorMessage(connection_.handle()), 400);
    throw SqlFailure(connection_lost, message.substr(0, message.find('\n')));
  }
  // What follows a failure is skipped.
  if (std::ranges::count(steps_, Step::forget) > 0) connection_.prepared_names().emplace_back(name_to_forget_);
  // The backend's prepared names are not what we took them to be.
  if (state == "26000" || state == "42P05" || is_fatal(result)) connection_.discard();
  SqlFailure failure(state, field_of(result, PG_DIAG_MESSAGE_PRIMARY));
  failure.hint = field_of(result, PG_DIAG_MESSAGE_HINT);
  failure.context = field_of(result, PG_DIAG_CONTEXT);
  failure.is_raised = field_of(result, PG_DIAG_SOURCE_FUNCTION) == "exec_stmt_raise";
  failure.is_fatal = is_fatal(result);
  failure.of_callers_sql = step != Step::own && step != Step::forget;
  failure.while_parsing = step == Step::parse || step == Step::confirm;
  if (step == Step::parse)
    failure.position = std::strtoul(field_of(result, PG_DIAG_STATEMENT_POSITION).c_str(), nullptr, 10);
  throw SqlFailure(failure);
}

}  // namespace database
