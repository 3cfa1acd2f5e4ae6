#include "server/actions/actions.h"

#include <spdlog/spdlog.h>

#include "base/json.h"
#include "base/text.h"
#include "policy/catalog/confirmation.h"
#include "server/actions/action_result.h"
#include "server/actions/pending_approvals.h"
#include "server/database/connection/failure.h"

namespace service {
namespace {

using base::Json;

using base::Code;
using base::Error;
using database::SqlFailure;
using Answer = Person::Answer;
using Clock = std::chrono::steady_clock;

constexpr std::size_t longest_key = 200;

Error row_changed() {
  return {Code::row_changed, "The row changed after it was shown for approval, so nothing was written.",
          "Look at it again, and call this tool anew if the action still makes sense."};
}

const char* name_of(Answer answer) {
  if (answer == Answer::yes) return "approved";
  if (answer == Answer::no) return "declined";
  return answer == Answer::dismissed ? "cancelled" : "none";
}

std::vector<policy::Shown> shown(const Json& object) {
  std::vector<policy::Shown> values;
  for (const auto& field : object.items()) {
    const Json& value = field.value();
    values.push_back({field.key()});
    if (!value.is_null()) values.back().value = value.is_string() ? value.get<std::string>() : base::compact(value);
  }
  return values;
}

// Only the function's own RAISE is meant for the model. PostgreSQL's words may name what is hidden.
[[noreturn]] void explain_function_failure(const SqlFailure& failure) {
  const std::string& state = failure.sqlstate;
  if (failure.is_raised) {
    const std::string_view message = failure.what();
    throw Error(Code::action_failed, base::abbreviate(message.substr(0, message.find('\n')), 200),
                "Nothing was written.");
  }
  if (failure.lost_connection() || state.starts_with("40") || base::is_any_of(state, {"57014", "55P03", "42501"})) {
    throw SqlFailure(failure);
  }
  spdlog::warn("an action's function failed with {}: {}", state, failure.what());
  throw Error(Code::action_failed, fmt::format("The action's function failed (SQLSTATE {}).", state),
              "Nothing was written. The cause is in the server's log.");
}

}  // namespace

// One call of an action. It holds a connection only within each step, never while the person thinks.
class Actions::Attempt {
 public:
  Attempt(Actions& actions, const policy::Action& action, database::Parameters values, std::string key,
          AuditEvent& event)
      : actions_(actions),
        catalog_(actions.catalog_),
        action_(action),
        event_(event),
        preview_(judge(action.preview, catalog_, event)),
        bindings_(bindings_of(action.parameters, std::move(values))) {
    for (std::size_t i = 0; i < action.parameters.size(); ++i) {
      arguments_[action.parameters[i].name] = bindings_.values[i] ? Json(*bindings_.values[i]) : Json();
    }
    entry_ = {catalog_.action_connection.ledger, event.caller.tenant, event.caller.actor, action.name, std::move(key),
              base::compact(arguments_)};
  }

  Reply run() {
    if (std::optional<Reply> earlier = replay()) return *earlier;
    try {
      return ask_and_apply();
    } catch (const Error& error) {
      // A concurrent retry may be what changed the row.
      const bool has_changed = error.code == Code::row_changed || error.code == Code::target_not_found;
      if (std::optional<Reply> earlier = has_changed ? replay() : std::nullopt) return *earlier;
      throw;
    }
  }

 private:
  Reply ask_and_apply() {
    const Person& person = event_.caller.person;
    if (person.answers_by_retry && !person.state.empty()) {
      const ApprovalStates::Opened asked = actions_.states_.open(entry_, person.state);
      event_.call_id = asked.call_id;
      refuse_if_declined();
      if (person.answer == Answer::no || person.answer == Answer::dismissed) store_refusal();
      if (person.answer != Answer::none) return answered(person.answer, asked.row_mark);
    }
    const Json row = preview();
    const std::string question = policy::prompt_for(action_.confirm, shown(row), shown(arguments_));
    if (!person.answers_by_retry && !person.ask) {
      throw Error(Code::not_confirmed, "This client cannot ask a person for approval, so nothing was written.",
                  "An action needs a client with MCP's elicitation, or a terminal.");
    }
    const std::string row_mark = actions_.states_.mark_of(base::compact(row));
    const std::chrono::milliseconds patience = catalog_.action_connection.confirm_timeout;
    const Clock::time_point deadline = Clock::now() + patience;
    open_question({entry_, deadline, person.answers_by_retry});
    if (person.answers_by_retry) {
      return {.question = question, .state = actions_.states_.seal(entry_, {event_.call_id, row_mark}, patience)};
    }
    return answered(person.ask(question, deadline), row_mark);
  }

  void open_question(const PendingApprovals::Question& question) {
    if (!pending_.add(event_.call_id, question)) {
      close_questions_settled_elsewhere();
      if (!pending_.add(event_.call_id, question)) {
        throw Error(Code::busy, "Too many questions await an answer.", "Try again when some have been answered.");
      }
    }
    try {
      record(actions_.audit_, event_.step_to_json("action.asked"));
    } catch (const Error&) {
      pending_.remove(event_.call_id);
      throw;
    }
  }

  void close_questions_settled_elsewhere() {
    read_ledger([&](database::Transaction& transaction) {
      for (const auto& [call_id, question] : pending_.all()) {
        if (!question.is_answered_by_retry) continue;
        if (question.entry.exists(transaction) || question.entry.refusal_of(call_id).exists(transaction)) {
          pending_.remove(call_id);
        }
      }
    });
  }

  // A state cannot be taken back from the client, and the ledger is all that replicas share.
  void store_refusal() {
    const database::LedgerEntry refusal = entry_.refusal_of(event_.call_id);
    use_writer([&](database::Connection& connection) {
      database::Transaction transaction(connection, {.timeout = catalog_.limits.query_timeout, .is_an_actions = true});
      try {
        if (refusal.claim(transaction, event_.call_id)) refusal.complete(transaction, "null");
        transaction.query("COMMIT");
      } catch (const SqlFailure& failure) {
        if (failure.sqlstate != "40001") throw;  // Else the same answer came twice, and the other stored it.
      }
    });
  }

  void refuse_if_declined() {
    bool is_declined = false;
    read_ledger([&](database::Transaction& transaction) {
      is_declined = entry_.refusal_of(event_.call_id).exists(transaction);
    });
    if (is_declined) {
      throw Error(Code::not_confirmed, "This question was already answered, and not approved, so nothing was written.",
                  "Do not call it again unless the person asks you to.");
    }
  }

  std::optional<Reply> replay() {
    std::optional<database::LedgerEntry::Applied> applied;
    read_ledger([&](database::Transaction& transaction) { applied = entry_.find(transaction); });
    if (!applied) return std::nullopt;
    // The call that applied it may have ended between its COMMIT and its event, and nothing tells whether it did.
    Json step = Json::parse(event_.step_to_json("action.applied"));
    step["call_id"] = applied->call_id;
    step["replayed"] = true;
    record(actions_.audit_, base::single_line(base::compact(step)));
    return reply_with(ActionResult::from_ledger(applied->result), true);
  }

  Reply reply_with(const ActionResult& result, bool replayed) {
    event_.truncated = result.is_cut();
    event_.warnings = result.warning_codes();
    return {result.reply(replayed)};
  }

  Json preview() {
    event_.waiting_since = Clock::now();
    // A clipped cell would hide a change in its end.
    const database::Rows rows =
        actions_.reader_.select(preview_, action_.parameters, bindings_.values, event_, database::Cells::whole).rows;
    if (rows.count() == 0 && !rows.truncated()) {
      throw Error(Code::target_not_found, "No row matches these arguments, so nothing was written.",
                  "Look the row up again.");
    }
    if (rows.count() != 1 || rows.truncated()) {
      throw Error(Code::target_ambiguous, "These arguments match more than one row can show, so nothing was written.",
                  "Give arguments that name exactly one row.");
    }
    return objects_of(rows)[0];
  }

  Reply answered(Answer answer, const std::string& row_mark) {
    pending_.remove(event_.call_id);
    record(actions_.audit_, event_.step_to_json("action.answered", name_of(answer)));
    if (answer != Answer::yes) {
      throw Error(Code::not_confirmed,
                  answer == Answer::none ? "No answer came, so nothing was written."
                                         : "The person did not approve, so nothing was written.",
                  "Do not call it again unless they ask you to.");
    }
    std::optional<ActionResult> result;
    use_writer([&](database::Connection& connection) {
      try {
        result = apply(connection, row_mark);
      } catch (const SqlFailure& failure) {
        if (base::is_any_of(failure.sqlstate, {"40001", "40P01"})) throw row_changed();
        throw;
      }
    });
    try {
      record(actions_.audit_, event_.step_to_json("action.applied"));
    } catch (const Error&) {
      throw outcome_unknown();
    }
    return reply_with(*result, false);
  }

  ActionResult apply(database::Connection& connection, const std::string& row_mark) {
    Role& writer = actions_.writer_;
    const policy::CheckedSelect preview = writer.check(connection, preview_, bindings_.values.size());
    database::Transaction::Guards guards = database::guards_for(preview, catalog_, event_.caller.tenant);
    guards.is_an_actions = true;
    database::Transaction transaction(connection, std::move(guards));

    if (!entry_.claim(transaction, event_.call_id)) throw row_changed();
    const database::Rows rows = database::GuardedSelect(transaction, preview, bindings_, catalog_)
                                    .fetch(writer.types(), database::Cells::whole);
    if (rows.count() != 1 || rows.truncated() ||
        actions_.states_.mark_of(base::compact(objects_of(rows)[0])) != row_mark) {
      throw row_changed();
    }
    try {
      ActionResult result =
          ActionResult::of(database::GuardedSelect(transaction, action_, bindings_, catalog_).fetch(writer.types()));
      entry_.complete(transaction, result.for_ledger());
      commit(transaction);
      return result;
    } catch (const SqlFailure& failure) {
      explain_function_failure(failure);
    }
  }

  void commit(database::Transaction& transaction) {
    try {
      transaction.query("COMMIT");
      event_.may_have_written = true;
    } catch (const SqlFailure& failure) {
      if (!failure.lost_connection()) throw;  // The database said no, as for a deferred constraint.
      event_.may_have_written = true;
      spdlog::error("call {} lost its connection at COMMIT: {}", event_.call_id, failure.what());
      throw outcome_unknown();
    }
  }

  void read_ledger(const std::function<void(database::Transaction&)>& read) {
    use_writer([&](database::Connection& connection) {
      database::Transaction transaction(connection, {catalog_.limits.query_timeout});
      read(transaction);
    });
  }

  void use_writer(const std::function<void(database::Connection&)>& work) {
    event_.waiting_since = Clock::now();
    actions_.writer_.use(event_, work);
  }

  Actions& actions_;
  PendingApprovals& pending_ = PendingApprovals::of_this_process();
  const policy::Catalog& catalog_;
  const policy::Action& action_;
  AuditEvent& event_;
  const policy::Statement preview_;
  const database::Bindings bindings_;
  Json arguments_ = Json::object();
  database::LedgerEntry entry_;
};

Actions::Actions(const policy::Catalog& catalog, Role& reader, AuditSink& audit, bool many_actors)
    : catalog_(catalog),
      reader_(reader),
      writer_(catalog, action_target_of(catalog), many_actors),
      audit_(audit),
      states_(catalog.action_connection.state_key_env) {}

Reply Actions::perform(const policy::Action& action, database::Parameters values, AuditEvent& event) {
  std::string key = std::move(*values.back());
  values.pop_back();
  if (key.empty() || key.size() > longest_key) {
    throw Error(Code::invalid_argument,
                fmt::format("The argument idempotency_key must have 1 to {} bytes.", longest_key), "Use a UUID.");
  }
  event.sql = action.preview;
  return Attempt(*this, action, std::move(values), std::move(key), event).run();
}

database::Target action_target_of(const policy::Catalog& catalog) {
  const std::string& variable = catalog.action_connection.url_env;
  const std::string url = database::environment(variable);
  // libpq would fall back on its defaults, and so write as some other role.
  if (url.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw std::runtime_error(fmt::format("actions need {}, the connection string of their own role", variable));
  }
  return {.url = url, .timeout_per_host = target_of(catalog).timeout_per_host};
}

Error outcome_unknown() {
  return {Code::outcome_unknown, "The action may have been applied, but that could not be confirmed.",
          "Call it again with the same arguments and idempotency_key: it is applied at most once."};
}

}  // namespace service
