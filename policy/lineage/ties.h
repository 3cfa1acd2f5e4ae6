// What a condition that holds says of the rows. Two readers give it: that of the database's views and policies, in
// trace_conditions.cpp, and that of an entry's `sql` and `where`, in secrecy/scans_of_rules.cpp.
#pragma once

#include <set>
#include <vector>

#include "policy/lineage/lineage.h"

namespace policy {

struct Tie {
  ScanColumn column;
  bool may_be_shared = false;  // Other tenants may have the same row.
  bool confines = true;        // The column itself has no other tenant's value.
};

// One side of a match.
struct Operand {
  ColumnLineage value;
  std::vector<ScanColumn> inputs;  // Of one that is computed, as lower(org) or settings ->> 'org' is.
  bool looks_up = false;           // It reads a relation.
};

enum class Match { equality, null_safe_equality, element_of_second, containment };

using ScanSet = std::set<std::size_t>;

struct JoinSide {
  ScanSet scans;
  bool is_optional = false;
};

struct Ties {
  std::vector<Tie> to_tenant;
  std::vector<Link> links;
  std::vector<ScanColumn> null_columns;

  static Ties of_match(const Operand& first, Match match, const Operand& second);
  // As in is_member_of(org_id).
  static Ties of_tenant_function(const std::vector<ColumnLineage>& arguments);
  // Of a subquery that must find a row, with the values `tested` among those `found`; EXISTS has none. One that is
  // deliberate is its author's way to find the tenant's rows. `scans` has its own conditions already.
  static Ties of_lookup(std::vector<Link> to_outer_rows, const std::vector<ColumnLineage>& tested,
                        const std::vector<ColumnLineage>& found, bool is_deliberate, const Scans& scans);
  // A row is tied only if every way in which the condition can hold ties it.
  static Ties of_alternatives(const std::vector<Ties>& each);

  // Both hold.
  Ties& add(const Ties& more);

  // These record them for the scans whose rows the condition can remove, and return whether the tenant decides which.
  bool apply(Scans& scans, const ScanSet& removable) const;
  bool apply_to_join(Scans& scans, const JoinSide& left, const JoinSide& right) const;
};

}  // namespace policy
