#include "policy/lineage/ties.h"

#include <algorithm>

#include "base/text.h"

namespace policy {
namespace {

bool is_same(const ScanColumn& a, const ScanColumn& b) { return a.scan == b.scan && a.name == b.name; }

Proof proof_by(const ColumnLineage& tenant) { return tenant.is_looked_up ? Proof::presumed : Proof::certain; }

// A value that is computed from two scans says nothing of either, and one that can be the tenant anyway says nothing.
void add_tie_of_computed(const Operand& side, bool is_equality, std::vector<Tie>& ties) {
  const std::vector<ScanColumn>& inputs = side.inputs;
  if (inputs.empty() || std::ranges::count(inputs, inputs[0].scan, &ScanColumn::scan) != std::ssize(inputs)) return;
  const bool has_one_column =
      std::ranges::all_of(inputs, [&](const ScanColumn& each) { return is_same(each, inputs[0]); });
  const bool may_admit_null = side.replaces_null && has_one_column;
  if (side.names_tenant && !may_admit_null) return;
  ties.push_back({.column = inputs[0],
                  .may_be_shared = true,
                  .confines = has_one_column && is_equality,
                  .proof = may_admit_null ? Proof::unless_null : Proof::presumed,
                  .is_computed = true});
}

void add_links(const ColumnLineage& restricted, const ColumnLineage& other, std::vector<Link>& links) {
  if (!other.is_only_its_origins) return;
  for (const ScanColumn& origin : restricted.origins) links.push_back({origin, other.origins});
}

// Whether each is of a scan that is isolated or among `joined`, or joined in any way to one that is.
bool lead_to_tenant(const std::vector<ScanColumn>& columns, const Scans& scans, ScanSet joined = {}) {
  const auto leads = [&](const ScanColumn& each) {
    return scans.all[each.scan].is_isolated() || joined.contains(each.scan);
  };
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Link& link : scans.links)
      has_grown |= std::ranges::all_of(link.others, leads) && joined.insert(link.restricted.scan).second;
  }
  return std::ranges::all_of(columns, leads);
}

// A row of the subquery has a bearing only if it equals what is tested.
void restrict_rows_found(const Lookup& lookup, Scans& scans) {
  for (std::size_t i = 0; i < lookup.tested.size(); ++i)
    Ties::of_match({lookup.found.at(i)}, Match::equality, {lookup.tested[i]}).apply(scans, lookup.scans);
}

// A lookup is certain where a join would tie the row too, whichever further tenant's columns there turn out to be.
void weigh(std::vector<Tie>& to_tenant, const std::vector<Link>& links, const Scans& scans) {
  TenantColumns known{.may_be_more = true};
  for (const auto& [name, is_equal] : scans.compared_with_tenant) {
    if (is_equal) known.direct.insert(name);
  }
  known.all = known.direct;
  const Reaches reaches(scans, known);
  const auto identifies = [&](const ScanColumn& column) { return column.is_id || known.direct.contains(column.name); };
  for (Tie& tie : to_tenant) {
    // The condition on its type, if it has one, may be yet to come.
    ScanColumn column = tie.column;
    if (scans.all[column.scan].lacks_type_of(column.name)) column.name.clear();
    const auto ties_it = [&](const Link& link) {
      return is_same(link.restricted, tie.column) &&
             (identifies(tie.column) || std::ranges::all_of(link.others, identifies)) &&
             reaches.through({column, link.others}) != Reach::all;
    };
    if (std::ranges::any_of(links, ties_it)) tie.proof = Proof::certain;
  }
}

}  // namespace

bool is_containment(std::string_view symbol) { return base::is_any_of(symbol, {"@>", "<@", "&&", "?", "?|"}); }

Ties Ties::of_match(const Operand& first, Match match, const Operand& second) {
  const bool is_equality = match == Match::equality || match == Match::null_safe_equality;
  Ties ties;
  for (const auto& [side, other] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    // An array that lists the tenant, or a key, may list others too.
    const bool confines = is_equality || (match == Match::element_of_second && side == &first);
    if (confines && match != Match::null_safe_equality) add_links(side->value, other->value, ties.links);
    base::append(ties.matched_columns, side->value.origins);
    if (!other->value.is_the_tenant) {
      if (other->varies || !other->value.sources.empty()) ties.joined_by.merge(side->value.sources_of_order());
      continue;
    }
    const Proof proof = proof_by(other->value);
    for (const ScanColumn& column : side->value.origins)
      ties.to_tenant.push_back({column, !is_equality, confines, is_equality && proof == Proof::certain, proof});
    add_tie_of_computed(*side, is_equality, ties.to_tenant);
  }
  return ties;
}

Ties Ties::of_comparison(const Operand& first, const Operand& second) {
  Ties ties;
  if (!first.varies || !second.varies) return ties;
  for (const Operand* side : {&first, &second}) ties.joined_by.merge(side->value.sources_of_order());
  return ties;
}

Ties Ties::of_tenant_function(const std::vector<ColumnLineage>& arguments) {
  const auto columns = std::ranges::count_if(arguments, [](const auto& each) { return !each.origins.empty(); });
  Ties ties;
  for (const ColumnLineage& argument : arguments) {
    for (const ScanColumn& column : argument.origins) {
      const Proof proof = column.is_unique ? Proof::certain : Proof::presumed;
      if (column.is_id || column.is_unique) ties.to_tenant.push_back({column, true, columns == 1, false, proof});
    }
  }
  return ties;
}

// A row that is looked up by its key, as a user is among the members, may be other tenants' too.
Ties Ties::of_lookup(const Lookup& lookup, Scans& scans) {
  Ties ties;
  const auto tie = [&](const ScanColumn& column) {
    ties.to_tenant.push_back({.column = column, .may_be_shared = column.is_unique, .proof = Proof::presumed});
  };
  // As in <the tenant> IN (SELECT tenant_id FROM orders WHERE id = order_id).
  const bool seeks_tenant = lookup.tested.size() == 1 && lookup.tested[0].is_the_tenant;
  ScanSet sought;
  if (seeks_tenant) {
    for (const ScanColumn& column : lookup.found.at(0).origins) sought.insert(column.scan);
  }
  for (const Link& link : lookup.links) {
    if (lookup.scans.contains(link.restricted.scan)) continue;
    ties.links.push_back(link);
    if ((seeks_tenant || lookup.is_deliberate) && lead_to_tenant(link.others, scans, sought)) tie(link.restricted);
  }
  std::vector<ScanColumn> all_rows;
  all_rows.reserve(lookup.scans.size());
  for (const std::size_t scan : lookup.scans) all_rows.push_back({scan});
  for (std::size_t i = 0; i < lookup.tested.size(); ++i) {
    const ColumnLineage& found = lookup.found.at(i);
    add_links(lookup.tested[i], found, ties.links);
    // A name that the subquery's tables lack means the outer row's own column.
    const bool may_be_itself = !found.is_only_its_origins && base::overlap(found.sources, lookup.tested[i].sources);
    if (found.is_the_tenant || (lookup.is_deliberate && !may_be_itself && !lookup.scans.empty() &&
                                lead_to_tenant(found.is_only_its_origins ? found.origins : all_rows, scans)))
      std::ranges::for_each(lookup.tested[i].origins, tie);
  }
  restrict_rows_found(lookup, scans);
  if (!ties.to_tenant.empty()) weigh(ties.to_tenant, ties.links, scans);
  return ties;
}

Ties Ties::of_alternatives(const std::vector<Ties>& each) {
  Ties all;
  for (const Ties& ties : each) {
    base::append(all.to_tenant, ties.to_tenant);
    base::append(all.matched_columns, ties.matched_columns);
    base::insert_all(all.joined_by, ties.joined_by);
  }
  if (each.size() == 1) return all;
  const std::vector<Tie> candidates = all.to_tenant;
  for (const Ties& ties : each) {
    // Rows whose tenant is NULL are everyone's, so an alternative may admit those.
    std::vector<Tie> own = ties.to_tenant;
    for (const ScanColumn& column : ties.null_columns) {
      if (std::ranges::any_of(candidates, [&](const Tie& tie) { return is_same(tie.column, column); }))
        own.push_back({.column = column, .proof = Proof::unless_null});
    }
    // An alternative that cannot restrict a scan lets any of its rows through.
    std::erase_if(own, [](const Tie& tie) { return !tie.column.can_restrict; });
    std::erase_if(all.to_tenant, [&](const Tie& tie) {
      return std::ranges::none_of(own, [&](const Tie& mine) { return mine.column.scan == tie.column.scan; });
    });
    for (Tie& tie : all.to_tenant) {
      Proof best = Proof::unless_null;
      for (const Tie& mine : own) best = mine.column.scan == tie.column.scan ? std::max(best, mine.proof) : best;
      tie.proof = std::min(tie.proof, best);
      tie.may_be_shared = true;
      tie.confines &=
          std::ranges::any_of(own, [&](const Tie& mine) { return mine.confines && is_same(mine.column, tie.column); });
    }
  }
  return all;
}

Ties& Ties::add(const Ties& more) {
  base::append(to_tenant, more.to_tenant);
  base::append(links, more.links);
  base::append(null_columns, more.null_columns);
  base::append(matched_columns, more.matched_columns);
  base::insert_all(joined_by, more.joined_by);
  return *this;
}

bool Ties::apply(Scans& scans, const ScanSet& removable) const {
  const auto restricts = [&](const ScanColumn& column) {
    return column.can_restrict && removable.contains(column.scan);
  };
  bool depends_on_tenant = false;
  ScanSet matched;
  for (const auto& [column, may_be_shared, confines, is_equal, proof, is_computed] : to_tenant) {
    if (!restricts(column)) continue;
    Scan& scan = scans.all[column.scan];
    // Where an outer join has added NULLs, admitting those tells which rows had a match that is not shown.
    if (may_be_shared && scan.is_optional) continue;
    depends_on_tenant = true;
    scan.reach = std::max(scan.reach, may_be_shared ? Reach::shared : Reach::own);
    scan.proof = std::max(scan.proof, proof);
    if (confines) scan.tested_for_tenant.insert(column.name);
    if (is_computed) {
      // A document may say whose a row is in one table, and not in the next.
      if (confines && !column.is_document) scans.compared_with_tenant[column.name] |= false;
      continue;
    }
    if (confines) scan.tied_by.insert(column.name);
    if (!column.name.empty()) scans.compared_with_tenant[column.name] |= is_equal;
    if (is_equal && !may_be_shared) scan.equal_to_tenant.insert(column.name);
    if (!may_be_shared) matched.insert(column.scan);
  }
  // No row is left that has NULLs in their place, so such a join is an inner one, and perhaps an earlier one too.
  for (auto each = scans.links_if_matched.rbegin(); each != scans.links_if_matched.rend(); ++each) {
    if (each->others.size() != 1 || !matched.contains(each->others[0].scan) || !restricts(each->restricted)) continue;
    scans.links.push_back(*each);
    matched.insert(each->restricted.scan);
  }
  base::insert_all(scans.sorted_by, joined_by);
  for (const ScanColumn& column : matched_columns) {
    // A policy's subqueries have scans of their own.
    if (column.scan < scans.all.size()) scans.all[column.scan].matched_columns.insert(column.name);
  }
  for (const ScanColumn& column : null_columns) {
    Scan& scan = scans.all[column.scan];
    if (restricts(column) && !scan.is_optional) scan.null_columns.insert(column.name);
  }
  const auto is_isolated = [&](const ScanColumn& column) { return scans.all[column.scan].is_isolated(); };
  for (const Link& each : links) {
    if (!restricts(each.restricted)) continue;
    scans.links.push_back(each);
    depends_on_tenant |= !is_isolated(each.restricted) && std::ranges::any_of(each.others, is_isolated);
  }
  return depends_on_tenant;
}

// A join's condition does not remove the rows of a side that it preserves.
bool Ties::apply_to_join(Scans& scans, const JoinSide& left, const JoinSide& right) const {
  ScanSet removable;
  ScanSet preserved;
  base::insert_all(right.is_optional ? preserved : removable, left.scans);
  base::insert_all(left.is_optional ? preserved : removable, right.scans);
  const bool depends_on_tenant = apply(scans, removable);
  std::ranges::copy_if(links, std::back_inserter(scans.links_if_matched),
                       [&](const Link& link) { return preserved.contains(link.restricted.scan); });
  for (const JoinSide* side : {&left, &right}) {
    for (const std::size_t scan : side->scans) scans.all[scan].is_optional |= side->is_optional;
  }
  return depends_on_tenant;
}

}  // namespace policy
