// Rules belong to one entry, so another may give away what they keep back: by its own SQL, by a view in the database,
// or as a partition, child or parent of the table.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/definitions.h"
#include "server/admin/relations/rule_needs.h"

namespace admin {
namespace {

// Each of these tables, with all its ancestors.
constexpr const char* select_ancestors = R"(
WITH RECURSIVE line(id, ancestor) AS (
  SELECT inhrelid, inhparent FROM pg_inherits WHERE inhrelid = ANY ($1::oid[])
  UNION SELECT line.id, inhparent FROM line JOIN pg_inherits ON inhrelid = line.ancestor)
SELECT id::text, ancestor::text FROM line)";

bool keeps_back(const policy::View& view, const std::string& column) {
  return !view.shows(column) || view.mask_on(column) != nullptr;
}

class WaysAround {
 public:
  explicit WaysAround(Inspection& inspection) : inspection_(inspection), relations_(inspection.relations) {
    for (const policy::View& view : inspection.catalog.views) {
      const Relation* relation = relations_.find(view);
      if (relation != nullptr && view.has_rules()) ruled_[relation->id] = &view;
    }
  }

  void check() {
    if (ruled_.empty()) return;
    read_relatives();
    for (const policy::View& view : inspection_.catalog.views) {
      check_sql(view);
      if (const Relation* relation = relations_.find(view)) check_relation(view, *relation);
    }
  }

 private:
  void read_relatives() {
    std::vector<Id> ids;
    for (const auto& [id, relation] : relations_.by_id) ids.push_back(id);
    for (const database::Row& row : inspection_.connection.query(select_ancestors, {database::array_of(ids)})) {
      relatives_[row.text("id")].push_back(row.text("ancestor"));
      relatives_[row.text("ancestor")].push_back(row.text("id"));
    }
  }

  // The entries with rules, but for `own`, that list this relation or one that shares its rows.
  std::vector<const policy::View*> entries_over(const Id& id, const policy::View& own) {
    std::vector<Id> sharing = relatives_[id];
    sharing.push_back(id);
    std::vector<const policy::View*> entries;
    for (const Id& each : sharing) {
      if (const auto found = ruled_.find(each); found != ruled_.end() && found->second != &own) {
        entries.push_back(found->second);
      }
    }
    return entries;
  }

  void check_sql(const policy::View& view) {
    for (const Relation* relation : named_by_rules(view, relations_)) {
      for (const policy::View* ruled : entries_over(relation->id, view)) {
        warn(view, fmt::format("The SQL of {} reads {} as it is in the database: that entry's show, hide, mask and "
                               "where do not apply there. Repeat in the SQL what must hold, and accept this finding.",
                               view.name, ruled->name));
      }
    }
  }

  void check_relation(const policy::View& view, const Relation& relation) {
    std::map<std::string, Names> given_away;  // By the entry that keeps it back.
    for (const Column& column : relation.columns) {
      if (keeps_back(view, column.name)) continue;
      for (const policy::View* ruled : entries_over(column.origin.table, view)) {
        const std::string& name = column.origin.name;
        if (relations_.find(*ruled)->column(name) != nullptr && keeps_back(*ruled, name)) {
          base::add_once(given_away[ruled->name], "the column " + policy::quote_identifier(name));
        }
      }
    }
    // Whether a filter of its own is the right one cannot be told.
    walk_behind(relations_, relation, [&](const Relation& behind, const Id& /*reader*/) {
      if (!view.where.empty() || (behind.is_view() && filters_rows(behind))) return false;
      for (const policy::View* ruled : entries_over(behind.id, view)) {
        if (!ruled->where.empty())
          base::add_once(given_away[ruled->name], std::string("the rows that `where` removes"));
      }
      return true;
    });
    for (const auto& [ruled, what] : given_away) {
      warn(view, fmt::format("{} can show what the entry of {} keeps back: {}. Give it the same rules, or take it out "
                             "of the catalog.",
                             view.name, ruled, base::join(what)));
    }
  }

  void warn(const policy::View& view, const std::string& message) {
    inspection_.findings.warning("RULES_BYPASSED", view.name, message);
  }

  Inspection& inspection_;
  const Relations& relations_;
  std::map<Id, const policy::View*> ruled_;
  std::map<Id, std::vector<Id>> relatives_;
};

}  // namespace

void check_ways_around_rules(Inspection& inspection) { WaysAround(inspection).check(); }

}  // namespace admin
