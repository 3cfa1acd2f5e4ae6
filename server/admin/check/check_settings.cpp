// Where a caller's statement runs under other settings than the role's own, so that its answer can differ from psql's.

#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/connection.h"
#include "server/database/connection/failure.h"

namespace admin {
namespace {

// By their clocks in each month of the next year, as one zone has several names.
constexpr const char* select_time_zones = R"(
SELECT s.reset_val AS of_role,
       (SELECT bool_or(timezone(s.reset_val, moment) <> timezone($1::text, moment))
        FROM generate_series(now(), now() + interval '1 year', interval '1 month') moment) AS differ
FROM pg_settings s WHERE s.name = 'TimeZone')";

// A user's overload that would keep the role's path from any statement that uses its name. Empty if there is none.
std::string overload_on_role_path(const policy::DatabaseFacts& known, const policy::Allowances& allow) {
  if (!known.role_path || !known.outside) return "";
  std::set<std::string> found;
  const auto note_if_a_users = [&](const std::string& name, const policy::Overload& overload,
                                   const std::vector<policy::Name>& allowed) {
    if (overload.extension.empty() && base::contains(*known.role_path, overload.schema) &&
        !base::contains(allowed, policy::Name{overload.schema, name})) {
      found.insert(overload.schema + '.' + name);
    }
  };
  for (const auto& [name, overload] : known.outside->operators) {
    if (policy::builtin_operators().contains(name)) note_if_a_users(name, overload, allow.operators);
  }
  // A function's name is looked up on the path only if an extension overloads it too.
  for (const auto& [name, overload] : known.outside->functions) {
    const auto [first, last] = known.outside->functions.equal_range(name);
    if (std::any_of(first, last, [](const auto& entry) { return !entry.second.extension.empty(); })) {
      note_if_a_users(name, overload, allow.functions);
    }
  }
  return found.empty() ? "" : *found.begin();
}

void check_search_path(Inspection& inspection) {
  std::set<std::string> reported;
  for (const policy::View& view : inspection.catalog.views) {
    const policy::DatabaseFacts& known = inspection.reader.select_of(view).known;
    for (const std::string& function : known.views.at(&view)->pathless_functions) {
      if (!reported.insert(function).second) continue;
      const std::string overload = overload_on_role_path(known, inspection.catalog.allow);
      if (overload.empty()) continue;
      inspection.findings.warning(
          "SEARCH_PATH", function,
          fmt::format("{} depends on {}, which has no search_path of its own. A statement that uses the name of the "
                      "overload {} is refused.",
                      view.name, function, overload) +
              as_a_choice("gives the function this path for every caller",
                          fmt::format("ALTER FUNCTION {} SET search_path = {};", function,
                                      policy::search_path_of(*known.role_path))));
    }
  }
}

bool lists_a_timestamptz(const Inspection& inspection) {
  return std::ranges::any_of(inspection.catalog.views, [&](const policy::View& view) {
    return std::ranges::any_of(
        inspection.reader.select_of(view).known.views.at(&view)->columns, [](const policy::ColumnFacts& column) {
          return column.readable && column.type->base_name.starts_with("timestamp with time zone");
        });
  });
}

void check_time_zone(Inspection& inspection) {
  if (inspection.is_action_role || !lists_a_timestamptz(inspection)) return;
  const std::string& of_catalog = inspection.catalog.results.timezone;
  try {
    const database::Row row =
        database::Transaction(inspection.connection, patient).query(select_time_zones, {of_catalog}).at(0);
    if (!row.flag("differ")) return;
    inspection.findings.warning(
        "TIME_ZONE", "results.timezone",
        fmt::format("Answers use the time zone {}, and the role's own sessions {}, so totals by day or month can "
                    "differ from psql's. Set results.timezone to the zone that your days begin in.",
                    of_catalog, row.text("of_role")));
  } catch (const database::SqlFailure& failure) {
    // An unknown zone fails every statement, which is a finding of its own.
    if (failure.sqlstate != "22023") throw;
  }
}

}  // namespace

void check_settings(Inspection& inspection) {
  check_search_path(inspection);
  check_time_zone(inspection);
}

}  // namespace admin
