// Whether the views' rules fit the database, and whether one view gives away what another's rules keep back.

#include <fmt/core.h>

#include "base/placeholder.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/rule_needs.h"

namespace admin {
namespace {

void check_fit(Inspection& inspection, const policy::View& view) {
  const policy::ViewFacts& facts = *inspection.reader.select_of(view).known.views.at(&view);
  const std::optional<base::Error>& refusal = facts.governed->refusal;
  if (!refusal || inspection.findings.count({"MISSING_GRANT"}) > 0) return;
  inspection.findings.error(refusal->code == base::Code::permission_denied ? "VIEW_UNREADABLE" : "CATALOG_MISMATCH",
                            view.name, fmt::format("{} is not served. {}", view.name, facts.governed->misfit));
}

void check_other_rules(Inspection& inspection, const policy::View& view) {
  for (const Relation* relation : named_by_rules(view, inspection.relations)) {
    for (const policy::View* listed : inspection.catalog.views.named(relation->name)) {
      if (listed == &view || !listed->has_rules() || !listed->sql.empty()) continue;
      inspection.findings.warning("RULES_BYPASSED", view.name,
                                  fmt::format("The SQL of {} reads {} as it is in the database: that entry's show, "
                                              "hide, mask and where do not apply there. "
                                              "Repeat in the SQL what must hold, and accept this finding.",
                                              view.name, listed->name));
    }
  }
}

}  // namespace

void check_rules(Inspection& inspection) {
  for (const policy::View& view : inspection.catalog.views) {
    if (!view.has_rules()) continue;
    check_fit(inspection, view);
    check_other_rules(inspection, view);
  }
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
