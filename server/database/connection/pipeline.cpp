#include "server/database/connection/pipeline.h"

#include <libpq-fe.h>

#include <cstdlib>

#include "base/text.h"

namespace database {
namespace {

std::string field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : base::abbreviate(text, 400);
}

}  // namespace

Pipeline::Pipeline(Connection& connection) : connection_(connection) {
  if (!connection.begin_pipeline()) fail(nullptr, {});
}

Pipeline::~Pipeline() {
  if (!leaves_answers_) connection_.end_pipeline();
}

void Pipeline::queue(const std::string& sql, const Parameters& parameters, Step step,
                     const std::vector<TypeId>& types) {
  queued(PQsendQueryParams(connection_.handle(), sql.c_str(), static_cast<int>(parameters.size()),
                           types.empty() ? nullptr : types.data(), pointers_to(parameters).data(), nullptr, nullptr, 0),
         std::move(step));
}

void Pipeline::queue_recurring(const std::string& sql, const Parameters& parameters, Step step) {
  Backend& backend = connection_.backend();
  if (!backend.is_direct) return queue(sql, parameters, std::move(step));
  Backend::Recurring& statement = backend.recurring[sql];
  if (statement.name.empty()) statement.name = "mcp_" + std::to_string(backend.recurring.size());
  if (!statement.is_prepared && !base::contains(being_prepared_, &statement)) {
    being_prepared_.push_back(&statement);
    queue_parse(statement.name.c_str(), sql, {.on_failure = step.on_failure});
    then([&statement] { statement.is_prepared = true; });
  }
  queue_prepared(statement.name.c_str(), parameters, std::move(step));
}

void Pipeline::queue_parse(const char* name, const std::string& sql, Step step, const std::vector<TypeId>& types) {
  queued(PQsendPrepare(connection_.handle(), name, sql.c_str(), static_cast<int>(types.size()), types.data()),
         std::move(step));
}

void Pipeline::queue_describe(const char* name, Step step) {
  queued(PQsendDescribePrepared(connection_.handle(), name), std::move(step));
}

void Pipeline::queue_prepared(const char* name, const Parameters& parameters, Step step) {
  queued(PQsendQueryPrepared(connection_.handle(), name, static_cast<int>(parameters.size()),
                             pointers_to(parameters).data(), nullptr, nullptr, 0),
         std::move(step));
}

void Pipeline::then(std::function<void()> action) {
  std::function<void(Result)>& last = steps_.back().on_result;
  last = [before = std::move(last), action = std::move(action)](Result result) {
    if (before) before(std::move(result));
    action();
  };
}

void Pipeline::queue_flush() {
  if (PQsendFlushRequest(connection_.handle()) == 0) fail(nullptr, {});
}

void Pipeline::await_no_further() {
  queue_flush();
  awaited_ = steps_.size();
}

void Pipeline::queued(int succeeded, Step step) {
  if (succeeded == 0) fail(nullptr, step);
  if (steps_.empty() && connection_.is_in_doubt()) queue_flush();  // The first answer is the sign of life.
  steps_.push_back(std::move(step));
}

void Pipeline::run(const std::function<void()>& while_waiting) {
  if (!connection_.send_pipeline()) fail(nullptr, {});
  if (while_waiting) while_waiting();
  connection_.skip_earlier_pipelines();
  for (std::size_t i = 0; i < steps_.size() && !is_abandoned_; ++i) {
    leaves_answers_ = i >= awaited_;
    if (!leaves_answers_) read_answer_to(steps_[i]);
    if (leaves_answers_ && steps_[i].on_result) steps_[i].on_result({nullptr, PQclear});
  }
}

void Pipeline::abandon() {
  is_abandoned_ = true;
  connection_.interrupt(Connection::Interruption::cancelled);
}

void Pipeline::read_answer_to(const Step& step) {
  if (step.on_row && PQsetSingleRowMode(connection_.handle()) == 0) fail(nullptr, step);
  Result result = connection_.next_result();
  for (; PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE; result = connection_.next_result()) {
    step.on_row(*result);
    if (is_abandoned_) return;
  }
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) fail(result.get(), step);
  connection_.count_success();
  connection_.next_result();  // The null that ends each statement's results.
  if (step.on_result) step.on_result(std::move(result));
}

void Pipeline::fail(const PGresult* result, const Step& step) {
  if (field_of(result, PG_DIAG_SQLSTATE).empty()) {
    connection_.discard();
    const std::string message = base::abbreviate(PQerrorMessage(connection_.handle()), 400);
    throw SqlFailure(connection_lost, message.substr(0, message.find('\n')));
  }
  SqlFailure failure = failure_in(*result);
  // The first two mean that the backend's prepared names are not what we took them to be.
  if (failure.sqlstate == "26000" || failure.sqlstate == "42P05" || failure.is_fatal) connection_.discard();
  failure.of_callers_sql = step.author == Author::caller;
  failure.position_in_sent_sql = std::strtoul(field_of(result, PG_DIAG_STATEMENT_POSITION).c_str(), nullptr, 10);
  if (step.on_failure) step.on_failure(failure);
  throw SqlFailure(failure);
}

std::function<void(Result)> Pipeline::store_in(std::vector<Row>& rows) {
  return [&rows](Result result) { rows = Row::all_of(std::move(result)); };
}

SqlFailure failure_in(const PGresult& result) {
  const auto field = [&](int code) { return field_of(&result, code); };
  const std::string state = field(PG_DIAG_SQLSTATE);
  SqlFailure failure(state.empty() ? connection_lost : state, field(PG_DIAG_MESSAGE_PRIMARY));
  failure.hint = field(PG_DIAG_MESSAGE_HINT);
  failure.context = field(PG_DIAG_CONTEXT);
  failure.is_of_grammar = field(PG_DIAG_SOURCE_FUNCTION) == "scanner_yyerror";
  failure.is_raised = field(PG_DIAG_SOURCE_FUNCTION) == "exec_stmt_raise";
  // A pooler may send only the field that PostgreSQL translates.
  failure.is_fatal = field(PG_DIAG_SEVERITY_NONLOCALIZED) == "FATAL" || field(PG_DIAG_SEVERITY) == "FATAL";
  return failure;
}

}  // namespace database
