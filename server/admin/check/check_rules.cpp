// Whether the views' rules fit the database and do what they seem to, and whether the key of hash masks is a good one.

#include <fmt/core.h>

#include "base/placeholder.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "server/admin/check/inspection.h"
#include "server/admin/init/hints.h"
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

// An entry's own SQL is deliberate, so the server runs it. Its writer may still have counted on another entry's rules.
void check_relations_named(Inspection& inspection, const policy::View& view) {
  for (const Relation* relation : named_by_rules(view, inspection.relations)) {
    std::vector<policy::Name> sharing_rows{relation->name};
    for (const auto& [table, relative] : relation->lineage.relatives) {
      if (table == relation->name) sharing_rows.push_back(relative);
    }
    for (const policy::Name& name : sharing_rows) {
      const policy::View* ruled = inspection.catalog.views.entry_for(name);
      if (ruled == nullptr || ruled == &view || !ruled->has_rules()) continue;
      inspection.findings.warning(
          "RULES_BYPASSED", view.name,
          fmt::format("The SQL of {} reads {} as it is in the database: that entry's show, hide, mask and where do not "
                      "apply there. Repeat in the SQL what must hold, and accept this finding.",
                      view.name, ruled->name));
    }
  }
}

void check_barrier_is_needed(Inspection& inspection, const policy::View& view) {
  const Relation* relation = inspection.relations.find(view);
  if (!view.barrier || view.where.empty() || relation == nullptr || relation->lineage.is_filtered) return;
  bool names_a_column = false;
  bool is_soft_delete = true;
  policy::for_each_filter_node(view, [&](const policy::Node& node) {
    const Column* column = node.is("ColumnRef") ? relation->column(node["fields"].last_name()) : nullptr;
    names_a_column |= column != nullptr;
    is_soft_delete &=
        !node.is("FuncCall") && !node.is("SubLink") && (column == nullptr || !likely_filter(*column).empty());
  });
  if (!names_a_column || !is_soft_delete) return;
  inspection.findings.warning(
      "NEEDLESS_BARRIER", view.name,
      fmt::format("The where of {} only leaves out deleted rows, and its barrier can make a statement "
                  "read the whole table. If those rows are no secret, add `barrier: false`.",
                  view.name));
}

}  // namespace

void check_rules(Inspection& inspection) {
  for (const policy::View& view : inspection.catalog.views) {
    if (!view.has_rules()) continue;
    check_fit(inspection, view);
    check_relations_named(inspection, view);
    check_barrier_is_needed(inspection, view);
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
