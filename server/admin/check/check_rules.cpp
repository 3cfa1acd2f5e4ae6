// Whether the views' rules fit the database, and whether the key of hash masks is a good one.

#include <fmt/core.h>

#include "base/placeholder.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "server/admin/check/inspection.h"

namespace admin {
namespace {

void check_fit(Inspection& inspection, const policy::View& view) {
  const policy::ViewFacts& facts = *inspection.reader.select_of(view).known.views.at(&view);
  const std::optional<base::Error>& refusal = facts.governed->refusal;
  if (!refusal || inspection.findings.count({"MISSING_GRANT"}) > 0) return;
  inspection.findings.error(refusal->code == base::Code::permission_denied ? "VIEW_UNREADABLE" : "CATALOG_MISMATCH",
                            view.name, fmt::format("{} is not served. {}", view.name, facts.governed->misfit));
}

}  // namespace

void check_rules(Inspection& inspection) {
  for (const policy::View& view : inspection.catalog.views) {
    if (view.has_rules()) check_fit(inspection, view);
  }
  check_ways_around_rules(inspection);
}

void check_mask_key(const policy::Catalog& catalog, const base::Environment& environment, Findings& findings) {
  constexpr std::size_t shortest_key = 16;
  const std::string& variable = catalog.mask_key_env;
  if (variable.empty() || std::ranges::none_of(catalog.views, policy::hashes)) return;
  const std::string key = environment[variable];
  if (key.empty() || base::is_placeholder(key)) {
    findings.warning("MASK_KEY", variable, variable + " is not set, so hash masks give other tokens in each process.");
  } else if (key.size() < shortest_key) {
    findings.warning(
        "MASK_KEY", variable,
        variable + " is short enough to be guessed from one value and its token. Try `openssl rand -hex 32`.");
  }
}

}  // namespace admin
