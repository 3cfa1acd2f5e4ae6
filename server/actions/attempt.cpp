#include "server/actions/attempt.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "policy/catalog/confirmation.h"
#include "server/actions/action_result.h"
#include "server/actions/pending_approvals.h"
#include "server/database/connection/failure.h"
#include "server/database/inspect/action_doubt.h"
#include "server/service/service.h"

namespace actions {
namespace {

using base::Json;

using base::Code;
using base::Error;
using database::SqlFailure;
using service::outcome_unknown;
using service::Person;
using service::Reply;
using Answer = Person::Answer;
using Clock = base::Clock;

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
  if (failure.lost_connection() || state.starts_with("40") ||
      base::is_any_of(state, {"57014", database::lock_not_available, "42501"})) {
    throw SqlFailure(failure);
  }
  base::log_warning("an action's function failed with {}: {}", state, failure.what());
  throw Error(Code::action_failed, fmt::format("The action's function failed (SQLSTATE {}).", state),
              "Nothing was written. The cause is in the server's log.");
}

// It holds a connection only within each step, never while the person thinks.
class Attempt {
 public:
  Attempt(const policy::Action& action, const service::Invocation& given, const ApprovalStates& states,
          audit::Sink& audit)
      : action_(action),
        call_(given.call),
        database_(given.database),
        event_(given.event),
        states_(states),
        audit_(audit),
        preview_(judge(action.preview, catalog_, call_.caller, event_)),
        bindings_(service::bindings_of(action.parameters, {given.values.begin(), given.values.end() - 1})) {
    for (std::size_t i = 0; i < action.parameters.size(); ++i) {
      arguments_[action.parameters[i].name] = bindings_.values[i] ? Json(*bindings_.values[i]) : Json();
    }
    entry_ = {catalog_.action_connection.ledger,
              call_.caller.tenant_in(catalog_.name),
              call_.caller.actor,
              action.name,
              *given.values.back(),
              base::compact(arguments_)};
  }

  Reply run() {
    refuse_if_result_is_in_doubt();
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
  void refuse_if_result_is_in_doubt() {
    database::ReturnedColumns returned;
    read_as_writer([&](database::Transaction& transaction) { returned = columns_returned_by(transaction, action_); });
    const auto facts_of = [&](const policy::View& view) {
      return database_.reader().facts_if_served(view, call_, event_);
    };
    const std::optional<policy::Doubt> doubt = database::doubt_about_result(action_, returned, catalog_, facts_of);
    if (doubt && !doubt->is_accepted) throw doubt->refusal_of(action_.name);
  }

  Reply ask_and_apply() {
    const Person& person = call_.caller.person;
    if (person.answers_by_retry && !person.state.empty()) {
      const ApprovalStates::Opened asked = states_.open(entry_, person.state);
      event_.call_id = asked.call_id;
      refuse_if_declined();
      if (person.answer == Answer::no || person.answer == Answer::dismissed) store_refusal();
      if (person.answer != Answer::none) return answered(person.answer, asked.row_mark);
    }
    const Json row = preview();
    const std::string prompt = policy::prompt_for(action_.confirm, shown(row), shown(arguments_));
    if (!person.answers_by_retry && !person.ask) {
      throw Error(Code::not_confirmed, "This client cannot ask a person for approval, so nothing was written.",
                  "An action needs a client with MCP's elicitation, or a terminal.");
    }
    const std::string row_mark = states_.mark_of(base::compact(row));
    const std::chrono::milliseconds patience = catalog_.action_connection.confirm_timeout;
    const Clock::time_point deadline = Clock::now() + patience;
    add_pending({entry_, deadline, person.answers_by_retry});
    if (person.answers_by_retry) {
      return service::Prompt{prompt, states_.seal(entry_, {event_.call_id, row_mark}, patience)};
    }
    const Answer answer = person.ask(prompt, deadline);
    call_ = call_.anew();
    return answered(answer, row_mark);
  }

  void add_pending(const PendingApprovals::Approval& approval) {
    if (!pending_.add(event_.call_id, approval)) {
      drop_those_settled_elsewhere();
      if (!pending_.add(event_.call_id, approval)) {
        throw Error(Code::busy, "Too many actions await approval.", "Try again when some have been answered.");
      }
    }
    try {
      record(audit_, event_.to_json({"action.asked"}));
    } catch (const Error&) {
      pending_.remove(event_.call_id);
      throw;
    }
  }

  void drop_those_settled_elsewhere() {
    read_as_writer([&](database::Transaction& transaction) {
      for (const auto& [call_id, approval] : pending_.all()) {
        if (!approval.is_answered_by_retry) continue;
        if (approval.entry.exists(transaction) || approval.entry.refusal_of(call_id).exists(transaction)) {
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
    read_as_writer([&](database::Transaction& transaction) {
      is_declined = entry_.refusal_of(event_.call_id).exists(transaction);
    });
    if (is_declined) {
      throw Error(Code::not_confirmed, "This prompt was already answered, and not approved, so nothing was written.",
                  "Do not call it again unless the person asks you to.");
    }
  }

  std::optional<Reply> replay() {
    std::optional<database::LedgerEntry::Applied> applied;
    read_as_writer([&](database::Transaction& transaction) { applied = entry_.find(transaction); });
    if (!applied) return std::nullopt;
    // The call that applied it may have ended between its COMMIT and its event, and nothing tells whether it did.
    record(audit_, event_.to_json({.name = "action.applied", .replay_of = applied->call_id}));
    return reply_with(ActionResult::from_ledger(applied->result), true);
  }

  Reply reply_with(const ActionResult& result, bool replayed) {
    event_.truncated = result.is_cut();
    return service::Result{.json = result.reply(replayed), .warnings = result.warnings(), .has_written = !replayed};
  }

  void refuse_if_roles_differ(const policy::CheckedSelect& as_reader) {
    const auto sight_in = [this](const policy::CheckedSelect& checked) {
      return database::sight_of(
          preview_, catalog_, [&](const policy::View& view) -> const auto& { return checked.facts_of(view); });
    };
    use_writer([&](database::Connection& connection) {
      const policy::CheckedSelect as_writer = database_.writer()->check(connection, preview_, action_.parameters);
      const auto doubt = database::doubt_about_preview(action_, catalog_, sight_in(as_reader), sight_in(as_writer));
      if (doubt && !doubt->is_accepted) throw doubt->refusal_of(action_.name);
    });
  }

  Json preview() {
    // A clipped cell would hide a change in its end.
    const service::Selected selected = database_.reader().select(preview_, action_.parameters, bindings_.values, call_,
                                                                 event_, database::Cells::whole);
    refuse_if_roles_differ(*selected.checked);
    const database::Rows& rows = selected.rows;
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
    record(audit_, event_.to_json({"action.answered", name_of(answer)}));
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
      record(audit_, event_.to_json({"action.applied"}));
    } catch (const Error&) {
      throw outcome_unknown();
    }
    return reply_with(*result, false);
  }

  ActionResult apply(database::Connection& connection, const std::string& row_mark) {
    service::Role& writer = *database_.writer();
    const policy::CheckedSelect preview = writer.check(connection, preview_, action_.parameters);
    database::Transaction::Guards guards = database::guards_for(preview, catalog_, entry_.tenant);
    guards.is_an_actions = true;
    database::Transaction transaction(connection, std::move(guards));

    if (!entry_.claim(transaction, event_.call_id)) throw row_changed();
    const database::Rows rows = database::GuardedSelect(transaction, preview, bindings_, catalog_)
                                    .fetch(writer.types(), database::Cells::whole);
    if (rows.count() != 1 || rows.truncated() || states_.mark_of(base::compact(objects_of(rows)[0])) != row_mark) {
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
    } catch (const SqlFailure& failure) {
      if (!failure.lost_connection()) throw;  // The database said no, as for a deferred constraint.
      base::log_error("call {} lost its connection at COMMIT: {}", event_.call_id, failure.what());
      throw outcome_unknown();
    }
  }

  void read_as_writer(const std::function<void(database::Transaction&)>& read) {
    use_writer([&](database::Connection& connection) {
      database::Transaction transaction(connection, {catalog_.limits.query_timeout});
      read(transaction);
    });
  }

  void use_writer(const std::function<void(database::Connection&)>& work) {
    database_.writer()->use(call_, event_, work);
  }

  const policy::Action& action_;
  service::Call call_;
  service::Database& database_;
  audit::Event& event_;
  const ApprovalStates& states_;
  audit::Sink& audit_;
  const policy::Catalog& catalog_ = database_.catalog();
  PendingApprovals& pending_ = PendingApprovals::of_this_process();
  const policy::Statement preview_;
  const database::Bindings bindings_;
  Json arguments_ = Json::object();
  database::LedgerEntry entry_;
};

}  // namespace

Reply attempt(const policy::Action& action, const service::Invocation& given, const ApprovalStates& states,
              audit::Sink& audit) {
  const std::string& key = *given.values.back();
  if (key.empty() || key.size() > longest_key) {
    throw Error(Code::invalid_argument,
                fmt::format("The argument idempotency_key must have 1 to {} bytes.", longest_key), "Use a UUID.");
  }
  given.event.sql = action.preview;
  return Attempt(action, given, states, audit).run();
}

}  // namespace actions
