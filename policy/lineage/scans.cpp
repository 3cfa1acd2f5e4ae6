#include "policy/lineage/scans.h"

#include <algorithm>

namespace policy {

std::size_t Scans::append(const Scans& other) {
  const std::size_t offset = all.size();
  all.insert(all.end(), other.all.begin(), other.all.end());
  for (Link link : other.links) {
    link.restricted.scan += offset;
    for (ScanColumn& column : link.others) column.scan += offset;
    links.push_back(std::move(link));
  }
  compared_with_tenant.insert(other.compared_with_tenant.begin(), other.compared_with_tenant.end());
  return offset;
}

std::vector<const Scan*> Scans::open_to_all(const std::set<std::string>& tenant_columns,
                                            const std::vector<ScanColumn>& pinned,
                                            const std::vector<ScanColumn>& shared) const {
  // A row that the tenant's rows point at may be shown. It can be everyone's, so it isolates none that point at it too.
  // Nor does a shared one, but by its tenant's column.
  enum class Reach { all, referenced, shared, own };
  std::vector<Reach> reach;
  reach.reserve(all.size());
  for (const Scan& scan : all)
    reach.push_back(!scan.is_isolated ? Reach::all : scan.may_be_shared ? Reach::shared : Reach::own);
  for (const ScanColumn& column : shared) reach.at(column.scan) = std::max(reach.at(column.scan), Reach::shared);
  for (const ScanColumn& column : pinned) reach.at(column.scan) = Reach::own;
  std::set<std::pair<std::size_t, std::string>> ties;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const std::string& name : all[i].tied_by) ties.emplace(i, name);
  }
  for (const auto* columns : {&pinned, &shared}) {
    for (const ScanColumn& column : *columns) ties.emplace(column.scan, column.name);
  }

  const auto reach_by = [&](const ScanColumn& restricted, const ScanColumn& other) {
    const bool is_by_tenant = ties.contains({other.scan, other.name}) &&
                              (tenant_columns.contains(restricted.name) || tenant_columns.contains(other.name));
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
    if (all[i].is_shown && reach[i] == Reach::all) open.push_back(&all[i]);
  }
  return open;
}

}  // namespace policy
