// Whether a view, a partition or a parent shows the rows that another entry's `where` leaves out.
//
// Whether two filters mean the same cannot be told. So each part of that `where` must hold at each scan of those rows
// for one of three plain reasons: both keep to the tenant, both require a NULL, or this entry repeats the part.

#include <fmt/core.h>

#include "base/text.h"
#include "policy/bind/nulls.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"
#include "policy/secrecy/same_ties.h"

namespace policy {
namespace {

// Above an outer join, such a condition tells which rows had a match that is not shown.
bool may_admit_null(const Node& condition) {
  const BoundStatement bound(condition);
  return NullColumns([](const Expr&) { return true; }).rejects_null(bound.of(condition)) == nullptr;
}

class SharedRows {
 public:
  SharedRows(const Listed& listed, const View& other, const Lineage& theirs)
      : listed_(listed), other_(other), ours_(*listed.facts.lineage), theirs_(theirs) {}

  bool are_kept_back() const {
    return std::ranges::all_of(conjuncts(where_of(other_)), [&](const Node* part) {
      const auto is_its_twin = [&](const Node* own) { return are_alike(*own, *part); };
      return holds_already(*part) ||
             (std::ranges::any_of(conjuncts(where_of(listed_.view)), is_its_twin) && can_repeat(*part));
    });
  }

  std::string remedy() const {
    if (!listed_.view.barrier) return "Remove `barrier: false` from its entry.";
    const auto can_hold = [&](const Node* part) { return holds_already(*part) || can_repeat(*part); };
    std::string remedy = std::ranges::all_of(conjuncts(where_of(other_)), can_hold)
                             ? "Give it the same `where`."
                             : "List a view that reads those rows once and has the columns of that `where`, and give "
                               "it the same. If this one leaves them out by itself, accept this finding.";
    if (filter_calls(other_, {{"pg_catalog", "current_setting"}})) return remedy;
    return remedy + fmt::format(" If those rows are no secret, give {} `barrier: false`.", other_.name);
  }

 private:
  bool shares_rows(const Name& our_table, const Name& their_table) const {
    return our_table == their_table || ours_.relatives.contains({our_table, their_table});
  }

  bool reads_their_rows(const Scan& scan) const {
    return std::ranges::any_of(
        theirs_.scans.all, [&](const Scan& their) { return their.is_shown && shares_rows(scan.table, their.table); });
  }

  // Our scans of their rows at which nothing is known to enforce the part.
  std::set<std::size_t> scans_open_to(const Node& part) const {
    const std::set<std::size_t> tied = scans_that_keep(part, listed_, their_entry_);
    const bool requires_null = part["nulltesttype"].text() == "IS_NULL" && part["arg"].is("ColumnRef");
    std::set<std::size_t> open;
    for (std::size_t i = 0; i < ours_.scans.all.size(); ++i) {
      const Scan& scan = ours_.scans.all[i];
      const bool is_null = requires_null && shares_rows(scan.table, other_.id) &&
                           scan.null_columns.contains(std::string(part["arg"]["fields"].last_name()));
      if (reads_their_rows(scan) && !is_null && !tied.contains(i)) open.insert(i);
    }
    return open;
  }

  // A relation that only tests those rows tells of them too. Of rows that no table gives, nothing is known.
  bool holds_already(const Node& part) const {
    return std::ranges::any_of(ours_.scans.all, [&](const Scan& scan) { return reads_their_rows(scan); }) &&
           scans_open_to(part).empty();
  }

  // Whether our column is theirs of that name, from one of these scans, and no step between mixes rows that differ in
  // it.
  bool passes_on(const ColumnLineage& ours, const ColumnLineage& theirs, const std::set<std::size_t>& scans) const {
    const auto is_theirs = [&](const ScanColumn& origin) {
      return origin.can_restrict && scans.contains(origin.scan) &&
             std::ranges::count(theirs.origins, origin.name, &ScanColumn::name) > 0;
    };
    return ours.is_only_its_origins && !ours.is_cast && std::ranges::any_of(ours.origins, is_theirs) &&
           ours_.descent_of(ours).contains({other_.id, ours.name});
  }

  // A condition on an employee does not cover the boss who is joined to them, so we may have no more scans than they.
  bool can_repeat(const Node& part) const {
    const std::set<std::size_t> open = scans_open_to(part);
    const auto has_more = [&](bool is_shown) {
      const auto is_counted = [&](const Scan& scan) { return scan.is_shown == is_shown && reads_their_rows(scan); };
      return std::ranges::count_if(open, [&](std::size_t i) { return is_counted(ours_.scans.all[i]); }) >
             std::ranges::count_if(theirs_.scans.all, is_counted);
    };
    if (open.empty() || has_more(true) || has_more(false)) return false;
    if (may_admit_null(part) &&
        std::ranges::any_of(open, [&](std::size_t i) { return ours_.scans.all[i].is_optional; }) &&
        std::ranges::none_of(theirs_.scans.all, &Scan::is_optional)) {
      return false;
    }
    const bool has_subquery = has_node(part, [](const Node& node) { return node.is("SubLink"); });
    return !has_node(part, [&](const Node& node) {
      if (!node.is("ColumnRef")) return false;
      const ColumnLineage* ours = ours_.column(node["fields"].last_name());
      const ColumnLineage* theirs = theirs_.column(node["fields"].last_name());
      return ours != nullptr && theirs != nullptr ? !passes_on(*ours, *theirs, open) : !has_subquery;
    });
  }

  const Listed& listed_;
  const View& other_;
  const Lineage& ours_;
  const Lineage& theirs_;
  const Listed their_entry_{other_, listed_.around.facts_of(other_), listed_.around};
};

constexpr const char* hide_the_copies = "Hide the column that holds the copies.";

// No condition on the row that holds a copy binds the copy.
std::set<Copy> copies_shown_by(const Listed& listed) {
  const Lineage& lineage = *listed.facts.lineage;
  std::set<Copy> copies = lineage.copies;
  std::erase_if(copies, [&](const Copy& copy) {
    return std::ranges::none_of(lineage.columns, [&](const ColumnLineage& column) {
      return listed.shows_raw(column.name) && lineage.descent_of(column).contains(copy.holder);
    });
  });
  return copies;
}

}  // namespace

void add_rows_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  std::set<Name> sharing_rows = listed.facts.lineage->relations;
  for (const auto& [table, relative] : listed.facts.lineage->relatives) sharing_rows.insert(relative);
  const std::set<Copy> copies = copies_shown_by(listed);
  if (!listed.view.bypasses_rls && !listed.facts.lineage->goes_around_policies &&
      std::ranges::any_of(copies, &Copy::is_under_policies)) {
    doubts.push_back(
        {"SKIPS_ROW_SECURITY", listed.view.name + " shows copies of rows that policies may hide.", hide_the_copies});
  }
  std::set<Name> copied;
  for (const Copy& copy : copies) copied.insert(copy.original);
  base::insert_all(sharing_rows, copied);
  for (const Name& relation : sharing_rows) {
    const View* other = listed.around.catalog.views.entry_for(relation);
    if (other == nullptr || other->where.empty() || !other->barrier) continue;
    if (other == &listed.view && !copied.contains(relation)) continue;
    const std::shared_ptr<const Lineage> theirs = listed.around.relation_of(*other).lineage;
    const Lineage unknown;
    const SharedRows rows(listed, *other, theirs ? *theirs : unknown);
    if (theirs && listed.view.barrier && !copied.contains(relation) && rows.are_kept_back()) continue;
    doubts.push_back(
        {"RULES_BYPASSED",
         fmt::format("{} can show the rows that the entry of {} leaves out.", listed.view.name, other->name),
         copied.contains(relation) ? hide_the_copies : rows.remedy()});
  }
}

}  // namespace policy
