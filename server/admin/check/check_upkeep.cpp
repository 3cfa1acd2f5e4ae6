// What the catalog leaves unsaid, and what the database has gained since it was written.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/init/draft.h"
#include "server/admin/init/draft_joins.h"
#include "server/admin/init/news.h"
#include "server/admin/init/secrets.h"
#include "server/admin/init/yaml_text.h"

namespace admin {
namespace {

void check_keys_and_joins_are_given(const policy::Catalog& catalog, Findings& findings) {
  for (const policy::View& view : catalog.views) {
    if (view.keys().empty()) {
      findings.warning("NO_KEY", view.name,
                       view.name + " has no key, so a sum that a join to it repeats may get no warning. Give it one.");
    }
    if (view.joins.empty() && view.joined_from.empty() && catalog.views.size() > 1) {
      findings.warning("NO_JOIN", view.name,
                       view.name + " has no join to or from it, so a wrong one gets no warning. List any under joins.");
    }
  }
}

void check_columns(Inspection& inspection, const policy::View& view, const Relation& relation,
                   const SecretFinder& finder) {
  for (const std::string& name : finder.secrets_of(relation)) {
    if (!view.shows(name) || view.mask_on(name) != nullptr || !relation.column(name)->readable) continue;
    const std::string subject = view.name + '.' + policy::quote_identifier(name);
    inspection.findings.warning(
        "LIKELY_SECRET", subject,
        subject + " may be a secret, and the model can read it. Hide it, or accept this finding.");
  }
  const Names unlisted = unlisted_columns(inspection.catalog, view, relation);
  if (unlisted.empty()) return;
  inspection.findings.warning(
      "NEW_COLUMN", view.name,
      fmt::format(
          "{} has columns that stay hidden, as the catalog does not name them: {}. Add each to show, or to hide.",
          view.name, base::join(unlisted)));
}

void check_listed_relations(Inspection& inspection) {
  const SecretFinder finder(inspection.relations);
  std::vector<const policy::View*> views;
  std::vector<Entry> entries;
  for (const policy::View& view : inspection.catalog.views) {
    const Relation* relation = inspection.relations.find(view);
    if (relation == nullptr || !view.sql.empty()) continue;
    check_columns(inspection, view, *relation, finder);
    views.push_back(&view);
    entries.push_back(listed_entry(*relation, view));
  }
  add_declared_joins(inspection.relations, entries);
  for (std::size_t i = 0; i < views.size(); ++i) {
    for (const DraftJoin& join : unlisted_joins(inspection.catalog, *views[i], entries[i])) {
      inspection.findings.warning("NEW_FOREIGN_KEY", views[i]->name,
                                  fmt::format("{} has a foreign key that the catalog lacks. Add to its joins: {}",
                                              views[i]->name, join_as_yaml(join)));
    }
  }
}

}  // namespace

void check_upkeep(Inspection& inspection) {
  if (inspection.is_action_role) return;  // Its catalog is only a part of the real one.
  const policy::Catalog& catalog = inspection.catalog;
  check_listed_relations(inspection);
  for (const Listable& relation : unlisted_relations(inspection.connection, catalog, inspection.relations)) {
    const std::string name = quote_name(relation.name);
    inspection.findings.warning(
        "NEW_RELATION", name, name + " is not in the catalog. `init --update` drafts its entry; or add it to exclude.");
  }
  check_keys_and_joins_are_given(catalog, inspection.findings);
  if (catalog.limits.response_bytes > drafted_response_bytes) {
    inspection.findings.warning(
        "RESPONSE_LIMIT", "limits.response_size_limit_bytes",
        fmt::format("A result may have {} bytes, and Gemini CLI cuts one at 40,000 characters. Set "
                    "limits.response_size_limit_bytes to {}, so that the server cuts it between rows and says so.",
                    catalog.limits.response_bytes, drafted_response_bytes));
  }
}

}  // namespace admin
