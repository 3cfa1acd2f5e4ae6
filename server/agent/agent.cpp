#include "server/agent/agent.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/log.h"
#include "base/text.h"
#include "server/agent/answer.h"
#include "server/agent/conversation.h"
#include "server/agent/excerpt.h"
#include "server/agent/gateway.h"
#include "server/agent/replacement.h"
#include "server/agent/text_calls.h"
#include "server/service/instructions.h"
#include "server/service/view_results.h"

namespace agent {
namespace {

using base::Code;
using base::Error;
using base::text_at;
using nlohmann::json;
using service::Reply;

// The audit trail's name for what ends a question without a tool call.
constexpr const char* audited_as = "ask";

constexpr std::size_t max_question_characters = 2000;
constexpr std::size_t max_history_messages = 100;
constexpr std::size_t max_history_bytes = 65536;
constexpr std::size_t max_calls_in_a_reply = 8;
constexpr std::size_t most_views_described_beforehand = 10;

void check_question(const Question& question) {
  if (base::trimmed(question.text).empty() || !base::is_utf8(question.text) ||
      question.text.find('\0') != std::string::npos) {
    throw Error(Code::invalid_argument, "The question must be some text, in UTF-8.");
  }
  if (base::count_characters(question.text) > max_question_characters) {
    throw Error(Code::input_too_large, fmt::format("The question passes {} characters.", max_question_characters));
  }
  std::size_t bytes = 0;
  for (const Message& message : question.history) bytes += message.text.size();
  if (question.history.size() > max_history_messages || bytes > max_history_bytes) {
    throw Error(Code::input_too_large,
                fmt::format("The history passes {} messages or {} bytes.", max_history_messages, max_history_bytes),
                "Send only the latest.");
  }
}

// Any other error is not the model's to fix, nor its business.
bool model_can_fix(const Reply& reply) {
  if (reply.error() == Code::permission_denied) return reply.refusal()->missing_scope.empty();
  return base::contains(std::array{Code::statement_blocked, Code::relation_not_allowed, Code::function_not_allowed,
                                   Code::syntax_error, Code::invalid_query, Code::invalid_argument,
                                   Code::input_too_large, Code::cost_exceeded, Code::timeout},
                        reply.error());
}

// Whether the words ask something, and state no figure beside it.
bool only_asks(std::string_view words) {
  constexpr std::array<std::string_view, 3> question_marks{"?", "？", "؟"};
  bool has_question = false;
  bool sentence_has_digit = false;
  for (; !words.empty(); words.remove_prefix(1)) {
    if (std::ranges::any_of(question_marks, [&](std::string_view mark) { return words.starts_with(mark); })) {
      has_question = true;
      sentence_has_digit = false;
    }
    if (words[0] >= '0' && words[0] <= '9') sentence_has_digit = true;
    const bool ends_statement =
        words.starts_with(". ") || words.starts_with("。") || words[0] == '!' || words[0] == '\n';
    if (ends_statement && sentence_has_digit) return false;
  }
  return has_question && !sentence_has_digit;
}

// One question, from its first request to its answer.
class Inquiry {
 public:
  Inquiry(service::Service& service, const Question& question, const service::Call& asker, const Progress& progress,
          std::vector<Outcome>& queries)
      : service_(service),
        model_(model_of(service.settings())),
        question_(question),
        asker_(asker),
        progress_(progress),
        queries_(queries),
        offer_(service.tools()),
        deadline_(model_.timeout, asker.stop) {}

  Answer run() {
    const std::vector<std::string> known = survey();
    Conversation conversation(model_, service::description_of(service_.catalogs()), offer_, known, question_);
    for (step_ = 1; !answer_ && step_ <= model_.max_steps; ++step_) {
      progress_(fmt::format("Asking the model (step {} of at most {})", step_, model_.max_steps));
      take(next_reply(model_, service_.settings().environment, conversation, deadline_, progress_), conversation);
    }
    if (answer_) return *answer_;
    if (!queries_.empty() && !has_rows()) return failed_answer(queries_.back());
    throw Error(Code::model_unavailable, fmt::format("The model came to no answer in {} steps.", model_.max_steps),
                "Ask something narrower. The limit is the catalog's model.max_steps.");
  }

 private:
  // Calls that the model would make first anyway. They also turn away a caller who is over the rate limit, before any
  // token is paid for. A model without tool calls is spared describe_view where the catalog is small.
  std::vector<std::string> survey() {
    std::vector<std::string> results;
    const auto add = [&](const char* tool, const json& arguments) {
      const Reply reply = call_service(tool, arguments);
      if (!reply.error()) results.push_back(reply.json());
      if (reply.error() == Code::unsafe_setup) answer_.reset();  // The question may need only other views.
    };
    const service::ViewList views(service::open_catalogs(service_.databases()));
    if (service_.find_tool("list_views") != nullptr) {
      add("list_views", json::object());
    } else if (const std::optional<Reply> refused = service_.refuse_if_too_frequent(audited_as, asker_)) {
      answer_ = failed_answer({*refused});
    }
    if (model_.tool_calls || results.empty() || views.size() > most_views_described_beforehand) return results;
    for (std::size_t i = 0; i < views.size() && !answer_; ++i) {
      json arguments{{"name", views[i].view.name}};
      if (has_several()) arguments[service::database_argument] = views[i].catalog.name;
      add("describe_view", arguments);
    }
    return results;
  }

  void take(const ModelReply& reply, Conversation& conversation) {
    if (reply.finish == ModelReply::Finish::refused) {
      return decline({.name = "refused",
                      .code = Code::invalid_argument,
                      .message = "The model or its provider refused this question."});
    }
    const std::vector<ToolCall> calls = model_.tool_calls ? reply.calls : calls_in_text(reply.text);
    const bool is_cut_off = reply.finish == ModelReply::Finish::cut_off;
    if (is_cut_off || (calls.empty() && reply.text.empty())) {
      progress_(is_cut_off ? "Its reply was cut off" : "Its reply was empty");
      return conversation.add_correction(reply, "Your reply was empty or cut off. Reply again, briefly.");
    }
    if (calls.empty()) return take_words(reply, conversation);
    std::vector<std::string> results(
        calls.size(), fmt::format(R"({{"note":"Not run: make at most {} calls at once."}})", max_calls_in_a_reply));
    for (std::size_t i = 0; !answer_ && i < std::min(calls.size(), max_calls_in_a_reply); ++i) {
      results[i] = excerpt_of(perform(calls[i]), model_.excerpt_bytes);
    }
    conversation.add_results(reply, results);
  }

  // An explanation may quote the SQL that it explains.
  std::vector<ToolCall> calls_in_text(const std::string& text) const {
    const std::optional<ToolCall> call = find_text_call(text);
    if (!call || (has_rows() && has_prose(text) && text_at(call->arguments, "sql") == queries_.back().sql)) return {};
    return {*call};
  }

  bool has_rows() const { return !queries_.empty() && !queries_.back().reply.error(); }

  // Words with no rows behind them could be invented, so they are shown only as a question back.
  void take_words(const ModelReply& reply, Conversation& conversation) {
    if (has_rows()) {
      answer_ = explained_answer(queries_.back(), reply.text);
    } else if (queries_.empty() && only_asks(reply.text)) {
      decline(question_back, reply.text);
    } else if (!std::exchange(was_asked_for_rows_, true)) {
      progress_("It answered without rows");
      conversation.add_correction(
          reply, fmt::format("The user sees your words only after a query that worked. Run one, or call {}.",
                             offer_.decline_tool()));
    } else if (!queries_.empty()) {
      answer_ = failed_answer(queries_.back());
    } else {
      const Error no_query(Code::invalid_argument, "The model ran no query, so there is no answer.",
                           "Ask about the data that the views hold.");
      answer_ = declined_answer(refuse(audited_as, no_query), "no_query", "");
    }
  }

  Reply perform(const ToolCall& call) {
    const service::Tool* tool = offer_.find(call.name);
    const std::string sql = text_at(call.arguments, "sql");
    progress_(base::abbreviate(
        call.name + ' ' + (sql.empty() && call.arguments.is_object() ? base::compact(call.arguments) : sql), 1000));
    if (tool == nullptr) {
      // A name that the model made up must not become a label of the metrics.
      const std::string name = service_.find_tool(call.name) != nullptr ? call.name : audited_as;
      return keep({refuse(name, {Code::statement_blocked, "The model asked for a tool that it was not given.",
                                 fmt::format("The tools are {}.", base::join(offer_.names(), ", ", 30))})});
    }
    if (!call.arguments.is_object()) {
      return keep({refuse(call.name, {Code::invalid_argument, "The model's arguments are not one JSON object."})});
    }
    if (call.name == offer_.decline_tool()) {
      decline(reason_named(text_at(call.arguments, "reason")), base::trimmed(text_at(call.arguments, "explanation")));
      return answer_->outcome.reply;
    }
    return tool->gives_rows ? query(*tool, call.arguments) : call_service(call.name, call.arguments);
  }

  Reply query(const service::Tool& tool, json arguments) {
    if (tool.sql.empty()) arguments.erase("question");  // The audit trail gets the asker's own words.
    Outcome outcome{.reply = call_service(tool.name, arguments), .sql = tool.sql};
    if (!outcome.reply.error() && outcome.reply.rows() == nullptr) {
      progress_("Only planned, and not run");
      return outcome.reply;
    }

    if (tool.name == "run_select" && tool.sql.empty()) {
      outcome.sql = text_at(arguments, "sql");
    } else {
      outcome.tool = tool.name;
      outcome.arguments = base::compact(arguments);
      if (tool.sql.empty() && outcome.reply.result() != nullptr) outcome.sql = outcome.reply.result()->sql;
      outcome.reply_has_sql = tool.sql.empty();
    }
    if (has_several()) outcome.database = database_of(tool, arguments).name();
    return keep(std::move(outcome));
  }

  const service::Database& database_of(const service::Tool& tool, const json& arguments) const {
    if (tool.database != nullptr) return *tool.database;
    return service_.database_or_default(text_at(arguments, service::database_argument), &tool);
  }

  bool has_several() const { return service_.databases().size() > 1; }

  // Of an attempt to get rows.
  Reply keep(Outcome outcome) {
    report(outcome.reply);
    outcome.step = step_;
    outcome.rows_read = rows_within(outcome.reply, model_.excerpt_bytes);
    return queries_.emplace_back(std::move(outcome)).reply;
  }

  void decline(const DeclineReason& reason, const std::string& words = {}) {
    answer_ = declined_answer(refuse(audited_as, {reason.code, std::string(reason.message)}), reason.name, words);
  }

  void report(const Reply& reply) const {
    if (const service::Refusal* refusal = reply.refusal()) {
      return progress_(fmt::format("{}: {}", name_of(refusal->error.code), refusal->error.message));
    }
    progress_(fmt::format("{} {}", reply.rows()->count(), reply.rows()->count() == 1 ? "row" : "rows"));
    for (const base::Warning& warning : reply.warnings())
      progress_(fmt::format("{}: {}", name_of(warning.code), warning.message));
  }

  Reply call_service(const std::string& tool, const json& arguments) {
    deadline_.check();
    Reply reply = service_.call(tool, arguments, call_now());
    if (reply.error() == Code::cancelled) deadline_.check();
    return end_unless_fixable(std::move(reply));
  }

  Reply refuse(const std::string& tool, const Error& error) {
    return end_unless_fixable(service_.refuse(tool, {error}, call_now()));
  }

  Reply end_unless_fixable(Reply reply) {
    if (reply.error() && !model_can_fix(reply)) answer_ = failed_answer({reply});
    return reply;
  }

  service::Call call_now() const {
    service::Call call = asker_.anew();
    call.stop = deadline_.token();
    return call;
  }

  service::Service& service_;
  const settings::Model& model_;
  const Question& question_;
  const service::Call& asker_;
  const Progress& progress_;
  std::vector<Outcome>& queries_;  // They outlive a failure.
  const Offer offer_;
  const Deadline deadline_;
  std::size_t step_ = 0;
  bool was_asked_for_rows_ = false;
  std::optional<Answer> answer_;
};

}  // namespace

const settings::Model& model_of(const settings::Settings& settings) {
  if (settings.model) return *settings.model;
  throw Error(Code::model_unavailable, "No model is configured.",
              "Add an OpenAI-compatible endpoint to the catalog, as in "
              "model: {url: \"http://127.0.0.1:11434/v1/chat/completions\", name: my-model}");
}

Answer ask(service::Service& service, const Question& question, const service::Call& asker, const Progress& progress) {
  service::Call call = asker;
  call.caller.question = base::abbreviate(question.text, max_question_characters);
  call.caller.person = {};  // Nothing that a model asks for can be confirmed.
  std::vector<Outcome> queries;
  std::optional<Answer> answer;
  try {
    check_question(question);
    if (asker.queue_is_full) throw Error(Code::busy, "Too many calls are waiting.", "Try again in a few seconds.");
    answer = Inquiry(service, question, call, progress, queries).run();
    mark_replaced(queries, answer->words);
  } catch (const Error& error) {
    answer = failed_answer({service.refuse(audited_as, {error}, call)});
  } catch (const std::exception& error) {
    base::log_error("a question failed: {}", error.what());
    answer = failed_answer({service.refuse(audited_as, {service::server_failed()}, call)});
  }
  answer->queries = std::move(queries);
  return std::move(*answer);
}

}  // namespace agent
