#include "policy/lineage/scans.h"

#include <algorithm>

#include "base/text.h"
#include "base/words.h"
#include "policy/lineage/telling_names.h"

namespace policy {
namespace {

// The tenants may have owners of their own, as teams have an org_id. Then the table's name must speak for it.
bool may_list_tenants(const Scan& scan, const TenantColumns& tenant) {
  const auto is_an_owner = [](const std::string& column) { return rank_as_owner(column).has_value(); };
  const auto points_at_it = [&](const std::string& column) {
    return base::contains(tables_named_by(column, scan.table.name), base::Words(scan.table.name).joined());
  };
  return !base::overlap(scan.signs->columns, tenant.direct) &&
         (std::ranges::none_of(scan.signs->columns, is_an_owner) || names_owners(scan.table.name) ||
          std::ranges::any_of(tenant.direct, points_at_it));
}

}  // namespace

bool TenantColumns::may_hold_tenant(const std::string& name) const {
  return names_an_owner(name) ||
         std::ranges::any_of(direct, [&](const std::string& known) { return is_spelling_of(name, known); });
}

Claim TenantColumns::strongest_claim(const std::set<std::string>& names) const {
  if (are_of_a_person) return names.contains("tenant_id") ? Claim::certain : Claim::none;
  if (base::overlap(names, direct)) return Claim::certain;
  const bool has_telling_name = std::ranges::any_of(names, [this](const auto& name) { return may_hold_tenant(name); });
  return has_telling_name ? Claim::by_its_name : Claim::none;
}

std::size_t Scans::append(const Scans& other) {
  const std::size_t offset = all.size();
  all.insert(all.end(), other.all.begin(), other.all.end());
  for (const auto member : {&Scans::links, &Scans::links_if_matched}) {
    for (Link link : other.*member) {
      link.restricted.scan += offset;
      for (ScanColumn& column : link.others) column.scan += offset;
      (this->*member).push_back(std::move(link));
    }
  }
  for (const auto& [name, is_equal] : other.compared_with_tenant) compared_with_tenant[name] |= is_equal;
  base::insert_all(sorted_by, other.sorted_by);
  return offset;
}

void Scans::forget_ties() {
  for (Scan& scan : all) {
    scan.reach = Reach::all;
    scan.proof = Proof::unless_null;
    scan.tied_by.clear();
    scan.equal_to_tenant.clear();
    scan.tested_for_tenant.clear();
  }
}

bool Scan::lacks_type_of(const std::string& column) const {
  return signs && signs->type_columns.contains(column) && !matched_columns.contains(signs->type_columns.at(column));
}

bool Scan::rests_on_other_column() const {
  return !tied_by.empty() && tied_by == equal_to_tenant && !tied_by.contains("tenant_id");
}

bool Scan::is_isolated_for_certain() const {
  return proof == Proof::certain && !(signs && rests_on_other_column()) && is_surely_isolated({});
}

bool Scan::is_surely_isolated(const TenantColumns& tenant) const {
  if (!is_isolated() || !signs) return is_isolated();
  if (!tied_by.empty() && std::ranges::all_of(tied_by, [&](const std::string& name) { return lacks_type_of(name); }))
    return false;
  if (rests_on_other_column() && !tenant.are_of_a_person && !equal_to_tenant.contains(tenant.own_name)) {
    const bool has_right_one = equal_to_tenant.contains("id")
                                   ? !may_list_tenants(*this, tenant)
                                   : signs->columns.contains("tenant_id") || signs->columns.contains(tenant.own_name);
    if (has_right_one) return false;
  }
  if (proof == Proof::certain) return true;
  const auto is_passed_over = [&](const std::string& name) {
    return signs->columns.contains(name) && !tested_for_tenant.contains(name);
  };
  // A row without a tenant is everyone's, but not one that merely lacks a project.
  const auto may_hold_tenant = [&](const std::string& name) { return tenant.may_hold_tenant(name); };
  if (proof == Proof::unless_null &&
      (std::ranges::any_of(tenant.direct, is_passed_over) || std::ranges::none_of(tested_for_tenant, may_hold_tenant)))
    return false;
  return tenant.strongest_claim(tested_for_tenant) >= tenant.strongest_claim(signs->columns);
}

Reaches::Reaches(const Scans& scans, const TenantColumns& tenant) : scans_(scans), tenant_(tenant) {
  for (const Scan& scan : scans.all) {
    for (const std::string& name : scan.tied_by) ties_.emplace(reach_.size(), name);
    reach_.push_back(scan.is_surely_isolated(tenant) ? scan.reach : Reach::all);
  }
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Link& link : scans.links) {
      const Reach reach = through(link);
      if (reach >= Reach::shared && std::ranges::all_of(link.others, [&](const auto& other) { return is_tie(other); }))
        has_grown |= ties_.emplace(link.restricted.scan, link.restricted.name).second;
      has_grown |= reach > reach_[link.restricted.scan];
      reach_[link.restricted.scan] = std::max(reach_[link.restricted.scan], reach);
    }
  }
}

Reach Reaches::through(const Link& link) const {
  Reach least = Reach::own;
  for (ScanColumn other : link.others) {
    // The arms of a UNION may have the same ids.
    other.is_identity &= link.others.size() == 1;
    other.is_unique &= std::ranges::all_of(
        link.others, [&](const ScanColumn& arm) { return scans_.named(arm) == scans_.named(other); });
    least = std::min(least, through(link.restricted, other));
  }
  return least;
}

// A referenced row isolates none that point at it too. Nor does a shared one, but by its tenant's column.
Reach Reaches::through(const ScanColumn& restricted, const ScanColumn& other) const {
  const Scan& scan = scans_.all[restricted.scan];
  if (scan.lacks_type_of(restricted.name) || scans_.all[other.scan].lacks_type_of(other.name)) return Reach::all;
  // A column that only leads to the tenant, as user_id does, must not stand in for the table's own.
  const auto says_whose = [&](const std::string& name) {
    return tenant_.direct.contains(name) ||
           (tenant_.all.contains(name) && (!scan.signs || tenant_.strongest_claim({restricted.name}) >=
                                                              tenant_.strongest_claim(scan.signs->columns)));
  };
  const bool is_by_tenant = is_tie(other) && (says_whose(restricted.name) || says_whose(other.name));
  // An address may be unique in one table, and yet be in several tenants' rows of another.
  if (!is_by_tenant && !restricted.is_id && !other.is_id && scan.signs &&
      (base::overlap(scan.signs->columns, tenant_.all) || tenant_.strongest_claim(scan.signs->columns) != Claim::none))
    return Reach::all;
  // Where the table's own column could have tied it, a guess at a key will not do.
  const bool needs_proof =
      scan.signs && (tenant_.may_be_more || tenant_.strongest_claim(scan.signs->columns) == Claim::certain);
  // The other side's equality may take two values for one.
  const bool compares_as_indexed = restricted.has_own_equality == other.has_own_equality;
  const auto is_unique = [&](const ScanColumn& column) {
    return compares_as_indexed && (needs_proof ? column.is_identity : column.is_unique);
  };
  const Reach theirs = reach_[other.scan];
  if (theirs == Reach::own && (is_by_tenant || is_unique(other))) return Reach::own;
  if (theirs == Reach::shared && is_by_tenant && tenant_.all.contains(other.name)) return Reach::shared;
  return theirs != Reach::all && is_unique(restricted) ? Reach::referenced : Reach::all;
}

}  // namespace policy
