// What only reading the listed views can show: that they can be read, and that their keys hold.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"

namespace admin {
namespace {

// Errors that come of the set-up show as a statement starts, so a slow view need not be waited for.
constexpr std::chrono::milliseconds longest_first_row(1000);

// With a tenant, no caller reads anything through such a role.
bool is_refused_by_the_server(const Inspection& inspection) {
  return inspection.catalog.tenant && inspection.bypasses_row_security;
}

void report_unreadable(Inspection& inspection, const policy::View& view, const database::SqlFailure& failure) {
  const bool is_denied = failure.sqlstate == "42501";
  if (is_denied && inspection.findings.count({"MISSING_GRANT"}) > 0) return;
  const std::string place = failure.context.substr(failure.context.rfind('\n') + 1);
  const std::string cause = failure.what() + (place.empty() ? "" : " (" + place + ')');
  // Class 42 is of names and privileges. Another error may be the view's answer to a tenant that it does not know.
  const bool may_be_the_tenant =
      inspection.catalog.tenant && inspection.tenant.empty() && !failure.sqlstate.starts_with("42");
  if (failure.sqlstate == "57014") {
    inspection.findings.warning("READ_UNPROVEN", view.name,
                                view.name + " was too slow to give its first row, so it was not read.");
  } else if (failure.sqlstate == database::lock_not_available) {
    inspection.findings.warning("READ_UNPROVEN", view.name,
                                view.name + " is locked by another session, so it was not read.");
  } else if (may_be_the_tenant) {
    inspection.findings.warning("READ_UNPROVEN", view.name,
                                fmt::format("{} could not be read as a made-up tenant: {}.", view.name, cause));
  } else {
    inspection.findings.error(
        "VIEW_UNREADABLE", view.name,
        fmt::format("{} cannot read {}: {}.{}", inspection.role, view.name, cause,
                    is_denied ? " Grant that to the role; `grants` cannot see what a function's body needs." : ""));
  }
}

void report_refusal(Inspection& inspection, const policy::View& view, const ViewReader::Select& select) {
  // A view that is missing, not granted or unsafe has a finding already.
  const bool is_granted = std::ranges::any_of(select.known.views.at(&view)->columns, &policy::ColumnFacts::readable);
  if (!select.refusal || !is_granted || select.refusal->code == base::Code::unsafe_setup) return;
  inspection.findings.error(
      "VIEW_UNREADABLE", view.name,
      fmt::format("The server refuses to read {}: {} {}", view.name, select.refusal->message, select.refusal->hint));
}

// `relation` is null for a view that exists only in the catalog.
bool needs_trying(const Names& claimed, const policy::ViewFacts& facts, const Relation* relation) {
  const auto is_readable = [&](const std::string& name) {
    const auto column = std::ranges::find(facts.columns, name, &policy::ColumnFacts::name);
    return column != facts.columns.end() && column->readable;
  };
  const auto is_within = [&](const Names& key) {
    return std::ranges::all_of(key, [&](const std::string& part) { return base::contains(claimed, part); });
  };
  return std::ranges::all_of(claimed, is_readable) &&
         (relation == nullptr || std::ranges::none_of(relation->keys, is_within));
}

std::string select_repeated_key(const std::string& rows, const Names& key) {
  constexpr int sample_rows = 100'000;
  Names columns;
  columns.reserve(key.size());
  for (const std::string& part : key) columns.push_back(policy::quote_identifier(part));
  return fmt::format(
      "SELECT FROM (SELECT {0} FROM {1} v LIMIT {2}) sample WHERE ({0}) IS NOT NULL GROUP BY {0} "
      "HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1 LIMIT 1",
      base::join(columns), rows, sample_rows);
}

}  // namespace

void check_reading(Inspection& inspection) {
  if (is_refused_by_the_server(inspection)) return;
  std::vector<ViewProbe> pending;
  for (const policy::View& view : inspection.catalog.views) {
    const ViewReader::Select& select = inspection.reader.select_of(view);
    report_refusal(inspection, view, select);
    if (!select.checked) continue;
    // Every column is computed, and none is sent.
    pending.push_back(
        {&view, fmt::format("SELECT pg_catalog.pg_column_size(q.*) FROM ({} LIMIT 1) q", select.checked->sql())});
  }
  const bool lacks_tenant = inspection.catalog.tenant && inspection.tenant.empty();
  const Names tenants = lacks_tenant ? made_up_tenants : Names{inspection.tenant};
  const auto timeout = std::min(inspection.catalog.limits.query_timeout, longest_first_row);
  for (const std::string& tenant : tenants) {
    const std::vector<database::ProbeResult> results = inspection.reader.run("Reading views", pending, tenant, timeout);
    std::vector<ViewProbe> to_try_again;
    for (std::size_t i = 0; i < pending.size(); ++i) {
      const std::optional<database::SqlFailure>& failure = results[i].failure;
      if (!failure) continue;
      // Class 22 is of values: the tenant may be of another type.
      if (failure->sqlstate.starts_with("22") && tenant != tenants.back()) {
        to_try_again.push_back(pending[i]);
      } else {
        report_unreadable(inspection, *pending[i].view, *failure);
      }
    }
    pending = std::move(to_try_again);
  }
}

bool can_sample_rows(const Inspection& inspection) {
  return !is_refused_by_the_server(inspection) && !(inspection.catalog.tenant && inspection.tenant.empty());
}

// Where no constraint proves a key, the rows can still disprove it.
void check_keys(Inspection& inspection) {
  if (!can_sample_rows(inspection)) return;
  std::vector<ViewProbe> probes;
  std::vector<Names> keys;  // Of each probe.
  for (const policy::View& view : inspection.catalog.views) {
    const Relation* relation = inspection.relations.find(view);
    const ViewReader::Select& select = inspection.reader.select_of(view);
    if (!select.checked) continue;
    for (Names& key : view.keys()) {
      if (!needs_trying(key, *select.known.views.at(&view), relation)) continue;
      probes.push_back({&view, select_repeated_key(inspection.reader.rows_of(view), key)});
      keys.push_back(std::move(key));
    }
  }
  const std::vector<database::ProbeResult> results =
      inspection.reader.run("Trying keys", probes, inspection.tenant, inspection.catalog.limits.query_timeout);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const policy::View& view = *probes[i].view;
    if (const std::optional<database::SqlFailure>& failure = results[i].failure) {
      inspection.findings.warning(
          "KEY_UNPROVEN", view.name,
          fmt::format("{}: no constraint proves its key, and trying it on the rows failed (SQLSTATE {}).", view.name,
                      failure->sqlstate));
    } else if (results[i].has_rows) {
      inspection.findings.error("CATALOG_MISMATCH", view.name,
                                fmt::format("{}: several rows share one value of the key [{}]. Correct the catalog.",
                                            view.name, base::join(keys[i])));
    }
  }
}

}  // namespace admin
