#include "server/cli/audit/trail.h"

#include <fmt/core.h>
#include <rapidjson/document.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "policy/load/catalog_sections.h"
#include "server/audit/table.h"
#include "server/cli/audit/filter.h"
#include "server/cli/catalogs.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using Visitor = std::function<bool(const StoredEvent&)>;

std::string_view text_of(const rapidjson::Value& value) {
  return value.IsString() ? std::string_view(value.GetString(), value.GetStringLength()) : std::string_view();
}

std::optional<double> number_of(const rapidjson::Value& value) {
  return value.IsNumber() ? std::optional(value.GetDouble()) : std::nullopt;
}

StoredEvent fields_of(const rapidjson::Value& object, std::string_view json) {
  const rapidjson::Value absent;
  const auto field = [&](const char* name) -> const rapidjson::Value& {
    const auto found = object.FindMember(name);
    return found == object.MemberEnd() ? absent : found->value;
  };
  StoredEvent event{.json = json,
                    .time = text_of(field("time")),
                    .kind = text_of(field("event")),
                    .tool = text_of(field("tool")),
                    .actor = text_of(field("actor")),
                    .tenant = text_of(field("tenant")),
                    .database = text_of(field("database")),
                    .sql = text_of(field("sql")),
                    .question = text_of(field("question")),
                    .fingerprint = text_of(field("fingerprint")),
                    .decision = text_of(field("decision")),
                    .error = text_of(field("error")),
                    .cost = number_of(field("cost")),
                    .row_count = number_of(field("row_count")),
                    .duration_ms = number_of(field("duration_ms"))};
  if (const rapidjson::Value& views = field("views"); views.IsArray()) {
    for (const rapidjson::Value& view : views.GetArray()) event.views.push_back(text_of(view));
  }
  const rapidjson::Value& arguments = field("arguments");
  event.is_plan = event.tool == "run_select" && event.error.empty() && !event.row_count && arguments.IsObject() &&
                  arguments.HasMember("explain");
  return event;
}

// Turns each stored line into an event for the visitor, and accounts for the lines that are none.
class Reader {
 public:
  Reader(const AuditFilter& filter, const Visitor& visit, std::string place)
      : filter_(filter), visit_(visit), place_(std::move(place)) {}

  // Returns whether to go on.
  bool take(std::string_view json) {
    ++lines_;
    if (json.find_first_not_of(" \t\r") == std::string_view::npos) return true;
    // Parsing in place is fastest, but spoils the text, and would stop at a NUL.
    scratch_ = json;
    rapidjson::Document document;
    document.ParseInsitu<rapidjson::kParseIterativeFlag>(scratch_.data());
    const bool is_object =
        !document.HasParseError() && document.IsObject() && json.find('\0') == std::string_view::npos;
    const StoredEvent event = is_object ? fields_of(document, json) : StoredEvent();
    if (event.time.empty() || event.kind.empty()) {
      if (++skipped_ <= most_notices)
        print_notice(fmt::format("skipped {} {}: it is incomplete, or not an event", place_, lines_));
      return true;
    }
    has_events_ = true;
    return !filter_.passes(event) || visit_(event);
  }

  void finish() const {
    if (skipped_ > most_notices) print_notice(fmt::format("skipped {} in all", skipped_));
    // One alone may be a first event that was torn.
    if (skipped_ > 1 && !has_events_)
      throw std::runtime_error("found no event: a trail is JSON Lines in UTF-8, uncompressed");
  }

 private:
  static constexpr std::size_t most_notices = 5;

  const AuditFilter& filter_;
  const Visitor& visit_;
  const std::string place_;
  std::string scratch_;
  std::size_t lines_ = 0;
  std::size_t skipped_ = 0;
  bool has_events_ = false;
};

void read_file(const std::string& path, const AuditFilter& filter, const Visitor& visit) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  // libc++ would read one as an empty file.
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) {
    throw std::system_error(std::make_error_code(std::errc::is_a_directory), "cannot read " + path);
  }
  std::ifstream file(path, std::ios::binary);
  Reader reader(filter, visit, "line");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (!reader.take(line)) break;
  }
  if (!file.is_open() || file.bad()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  reader.finish();
}

void read_table(audit::Table table, const AuditFilter& filter, const Visitor& visit) {
  Reader reader(filter, visit, "row");
  table.read({filter.since(), filter.until(), filter.exact_fields()},
             [&](const std::string& json) { return reader.take(json); });
  reader.finish();
}

}  // namespace

void read_audit_trail(const Options& options, const Visitor& visit) {
  const AuditOptions& asked = options.audit;
  const AuditFilter filter(asked, options.database);
  if (!asked.file.empty()) return read_file(options.environment.expand_home(asked.file), filter, visit);

  const settings::Audit sinks = load_configuration(options).settings.audit;
  const bool wants_table =
      asked.source.empty() ? sinks.file.empty() || !asked.url_env.empty() : asked.source == "table";
  if (!wants_table) {
    if (sinks.file.empty()) throw UsageError("the catalog has no audit.file; name a file with --file");
    return read_file(sinks.file, filter, visit);
  }
  if (!asked.url_env.empty() && !policy::is_word(asked.url_env, "")) {
    throw UsageError("--url-env takes the name of an environment variable, not its value");
  }
  const std::string& url_env = asked.url_env.empty() ? sinks.url_env : asked.url_env;
  if (url_env.empty()) {
    throw UsageError(
        sinks.file.empty()
            ? "this catalog's events go to stderr. Set audit.file or audit.url_env, or read a log with --file"
            : "the catalog has no audit.url_env; name a variable with --url-env");
  }
  read_table({sinks.table, url_env, options.environment, 1}, filter, visit);
}

void print_notice(const std::string& text) { std::cerr << "mcp-readonly-sql: " << printable(text) << '\n'; }

}  // namespace cli
