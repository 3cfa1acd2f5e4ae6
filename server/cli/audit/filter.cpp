#include "server/cli/audit/filter.h"

#include <fmt/core.h>

#include <charconv>
#include <ctime>

#include "base/iso_time.h"
#include "base/json.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using namespace std::chrono;
using namespace std::chrono_literals;
using Moment = sys_time<milliseconds>;

std::optional<Moment> time_ago(std::string_view text) {
  unsigned count = 0;
  const auto [unit, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || unit + 1 != text.end()) return std::nullopt;
  for (const auto& [letter, length] : {std::pair<char, seconds>{'s', 1s}, {'m', 1min}, {'h', 1h}, {'d', days(1)}}) {
    if (*unit == letter) return std::max(floor<milliseconds>(system_clock::now()) - count * length, Moment());
  }
  return std::nullopt;
}

// Events spell their time in UTC at a fixed width, so that the texts sort as the times do.
std::string as_in_events(const char* option, const std::string& text) {
  if (text.empty()) return {};
  std::optional<Moment> moment = time_ago(text);
  if (!moment) moment = base::parse_iso_time(text);
  if (!moment) {
    throw UsageError(
        fmt::format("{} {} is no time. Write 2026-01-31 or 2026-01-31T09:00Z, or 30m, 12h or 7d for that long ago",
                    option, printable(text)));
  }
  return base::iso_time(*moment);
}

bool is_unset_or(const std::string& wanted, std::string_view value) { return wanted.empty() || wanted == value; }

}  // namespace

AuditFilter::AuditFilter(const AuditOptions& options, std::string database)
    : options_(options),
      database_(std::move(database)),
      since_(as_in_events("--since", options.since)),
      until_(as_in_events("--until", options.until)),
      view_(policy::parse_name(options.view)) {
  if (!options.view.empty() && !view_) throw UsageError("--view takes a name as SQL spells it, such as agent.orders");
}

bool AuditFilter::passes(const StoredEvent& event) const {
  // Not looked up in the catalog, which may have dropped the view since.
  const auto is_the_view = [&](std::string_view spelling) {
    const std::optional<policy::Name> name = policy::parse_name(spelling);
    return name && name->name == view_->name && is_unset_or(view_->schema, name->schema);
  };
  return event.time >= since_ && (until_.empty() || event.time < until_) && is_unset_or(options_.actor, event.actor) &&
         is_unset_or(options_.tenant, event.tenant) && is_unset_or(database_, event.database) &&
         is_unset_or(options_.decision, event.decision) && is_unset_or(options_.as_query, event.fingerprint) &&
         (!view_ || std::ranges::any_of(event.views, is_the_view));
}

std::string AuditFilter::exact_fields() const {
  base::Json fields = base::Json::object();
  base::set_unless_empty(fields, "actor", options_.actor);
  base::set_unless_empty(fields, "tenant", options_.tenant);
  base::set_unless_empty(fields, "database", database_);
  base::set_unless_empty(fields, "decision", options_.decision);
  base::set_unless_empty(fields, "fingerprint", options_.as_query);
  return base::compact(fields);
}

}  // namespace cli
