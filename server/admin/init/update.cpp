#include "server/admin/init/update.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/dbt/facts.h"
#include "server/admin/init/commented_file.h"
#include "server/admin/init/draft_joins.h"
#include "server/admin/init/hints.h"
#include "server/admin/init/inferred_joins.h"
#include "server/admin/init/news.h"
#include "server/admin/init/secrets.h"
#include "server/admin/init/yaml_text.h"
#include "server/admin/relations/needs.h"

namespace admin {
namespace {

using base::Yaml;

std::string advice_on_new(const Column& column, const Relation& relation, const Names& secrets) {
  if (base::contains(secrets, column.name)) return "It is likely a secret: add it to hide.";
  if (!likely_mask(relation, column).empty()) return "It is likely personal data: add it to hide, or show and mask it.";
  return "Add it to show, or to hide.";
}

// Each comment names its relation, so that the next run knows it wherever it stands.
class Annotator {
 public:
  Annotator(const policy::Catalog& catalog, const std::string& text)
      : catalog_(catalog), root_(Yaml::parse(text, "the catalog")), file_(text) {}

  void note_gone(const policy::View& view) {
    note(item_of(view), fmt::format("Gone from the database: {}", yaml_scalar(view.name)));
  }

  void note_columns(const policy::View& view, const Relation& relation, const Names& secrets) {
    const Yaml& item = item_of(view);
    const Yaml& place = file_.starts_its_line(item["show"]) ? item["show"] : item;
    for (const std::string& name : unlisted_columns(catalog_, view, relation)) {
      const Column& column = *relation.column(name);
      note(place, fmt::format("New in {}: {}. {}", yaml_scalar(view.name), yaml_scalar(name),
                              advice_on_new(column, relation, secrets)));
      if (const std::string filter = likely_filter(column); !filter.empty() && view.where.empty()) {
        note(place, fmt::format("where: {}  # without this, deleted rows of {} are counted", yaml_scalar(filter),
                                yaml_scalar(view.name)));
        note(place, fmt::format("{} in {}", offer_of_no_barrier, yaml_scalar(view.name)));
      }
    }
    for (const Names& named : {view.show.value_or(Names()), view.hide}) {
      for (const std::string& name : named) {
        if (relation.column(name) != nullptr) continue;
        note(place,
             fmt::format("Gone from {}: {}. Remove it from this entry.", yaml_scalar(view.name), yaml_scalar(name)));
      }
    }
  }

  void note_joins(const policy::View& view, const Entry& entry) {
    Names lines;
    for (const DraftJoin& join : unlisted_joins(catalog_, view, entry)) {
      const char* lead = join.source == DraftJoin::Source::names ? "," : "  #";
      const std::string line = fmt::format("{}{} new in {}", join_as_yaml(join), lead, yaml_scalar(view.name));
      if (!file_.says(line)) lines.push_back(line);
    }
    if (lines.empty()) return;
    const Yaml& item = item_of(view);
    if (!view.joins.empty() && file_.starts_its_line(item["joins"].items().front())) {
      file_.add_above(item["joins"].items().front(), lines);
      return;
    }
    for (std::string& line : lines) line.insert(0, "  ");
    lines.insert(lines.begin(), "joins:");
    const Yaml& last = item.entries().back();
    file_.add_above(file_.starts_its_line(last) ? last : item, lines);
  }

  // Not one that someone has commented out.
  void note_new(const Entry& entry) {
    const policy::Name& name = entry.relation->name;
    Names lines = entry_as_yaml(entry);
    if (file_.says(lines[0]) || (name.schema == "public" && file_.says("- name: " + yaml_scalar(name.name)))) return;
    lines.insert(lines.begin(), {"", "New. Uncomment it, or add it to exclude."});
    file_.add_below(root_, root_["views"], lines);
  }

  std::string text() const { return file_.text(); }

 private:
  const Yaml& item_of(const policy::View& view) const {
    return root_["views"].items().at(static_cast<std::size_t>(&view - &catalog_.views[0]));
  }

  void note(const Yaml& place, const std::string& comment) {
    if (!file_.says(comment)) file_.add_above(place, {comment});
  }

  const policy::Catalog& catalog_;
  const Yaml root_;
  CommentedFile file_;
};

std::vector<Id> new_relations(database::Connection& connection, const policy::Catalog& catalog, const Relations& listed,
                              Selection further) {
  std::vector<Listable> found = unlisted_relations(connection, catalog, listed);
  if (further.with_tables && further.schemas.empty()) {
    for (const Relation* relation : listed_in(catalog, listed)) base::add_once(further.schemas, relation->name.schema);
  }
  if (!further.schemas.empty()) {
    further.exclude = catalog.exclude;
    std::ranges::move(list_relations(connection, further), std::back_inserter(found));
  }
  std::vector<Id> ids;
  for (const Listable& relation : found) {
    if (catalog.views.named(relation.name).empty()) base::add_once(ids, relation.id);
  }
  return ids;
}

}  // namespace

std::string updated_catalog(database::Connection& connection, const policy::Catalog& catalog, const std::string& text,
                            const Selection& further, const DbtManifest* dbt, const Progress& progress) {
  Relations relations = read_relations(connection, catalog, progress);
  const std::vector<Id> new_ids = new_relations(connection, catalog, relations, further);
  add_relations(connection, new_ids, relations, progress);
  if (dbt != nullptr) add_dbt_facts(*dbt, relations);
  // The server's own role can do this: what is new is granted only once it is listed.
  for (auto& [id, relation] : relations.by_id) {
    for (Column& column : relation.columns) column.readable = true;
  }

  Annotator annotator(catalog, text);
  const SecretFinder finder(relations);
  std::vector<const policy::View*> views;
  std::vector<Entry> entries;
  for (const policy::View& view : catalog.views) {
    if (!view.sql.empty()) continue;
    if (const Relation* relation = relations.find(view)) {
      annotator.note_columns(view, *relation, finder.secrets_of(*relation));
      views.push_back(&view);
      entries.push_back(listed_entry(*relation, view));
    } else {
      annotator.note_gone(view);
    }
  }
  for (const Id& id : new_ids) {
    const Relation& relation = relations.by_id.at(id);
    entries.push_back(new_entry(relation, finder.secrets_of(relation)));
  }
  add_declared_joins(relations, entries);
  add_inferred_joins(relations, entries);
  for (std::size_t i = 0; i < views.size(); ++i) annotator.note_joins(*views[i], entries[i]);
  for (std::size_t i = views.size(); i < entries.size(); ++i) annotator.note_new(entries[i]);
  return annotator.text();
}

}  // namespace admin
