#include "policy/lineage/scans.h"

#include <algorithm>

#include "base/text.h"

namespace policy {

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
  return offset;
}

void Scans::may_order_by(const std::vector<ScanColumn>& columns) {
  for (const ScanColumn& column : columns) {
    if (!column.is_id && column.scan < all.size()) all[column.scan].order_columns.insert(column.name);
  }
}

std::vector<const Scan*> Scans::open_to_all(const std::set<std::string>& tenant_columns) const {
  std::vector<Reach> reach;
  std::set<std::pair<std::size_t, std::string>> ties;
  for (const Scan& scan : all) {
    for (const std::string& name : scan.tied_by) ties.emplace(reach.size(), name);
    reach.push_back(scan.reach);
  }
  // A referenced row isolates none that point at it too. Nor does a shared one, but by its tenant's column.
  const auto reach_by = [&](const ScanColumn& restricted, const ScanColumn& other) {
    const bool is_by_tenant = ties.contains({other.scan, other.name}) &&
                              (tenant_columns.contains(restricted.name) || tenant_columns.contains(other.name));
    // An address may be unique in one table, and yet be in several tenants' rows of another.
    const SignsOfTenants* signs = all[restricted.scan].signs.get();
    if (!is_by_tenant && !restricted.is_id && !other.is_id && signs != nullptr &&
        base::overlap(signs->columns, tenant_columns))
      return Reach::all;
    if (reach[other.scan] == Reach::own && (is_by_tenant || other.is_unique)) return Reach::own;
    if (reach[other.scan] == Reach::shared && is_by_tenant && tenant_columns.contains(other.name)) return Reach::shared;
    return reach[other.scan] != Reach::all && restricted.is_unique ? Reach::referenced : Reach::all;
  };
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Link& link : links) {
      Reach least = Reach::own;
      for (const ScanColumn& other : link.others) least = std::min(least, reach_by(link.restricted, other));
      const auto is_a_tie = [&](const ScanColumn& other) { return ties.contains({other.scan, other.name}); };
      if (least >= Reach::shared && std::ranges::all_of(link.others, is_a_tie))
        has_grown |= ties.emplace(link.restricted.scan, link.restricted.name).second;
      has_grown |= least > reach[link.restricted.scan];
      reach[link.restricted.scan] = std::max(reach[link.restricted.scan], least);
    }
  }
  std::vector<const Scan*> open;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (reach[i] == Reach::all) open.push_back(&all[i]);
  }
  return open;
}

}  // namespace policy
