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
  bool is_equal = false;       // It holds the tenant itself, and not what a lookup finds.
  Proof proof = Proof::certain;
  bool is_computed = false;  // What is compared is only computed from the column.
};

// One side of a match.
struct Operand {
  ColumnLineage value;
  std::vector<ScanColumn> inputs;  // Of one that is computed, as lower(org) or settings ->> 'org' is.
  bool replaces_null = false;      // It is coalesce(column, …).
  bool names_tenant = false;
  bool varies = false;  // From row to row, as also a column of VALUES or of generate_series does.
};

// A subquery that must find a row, and among its outputs any values that are tested; EXISTS has none.
struct Lookup {
  std::vector<ColumnLineage> tested;
  std::vector<ColumnLineage> found;
  std::set<std::size_t> scans;
  std::vector<Link> links;     // Of its WHERE, unless it gives a row for none.
  bool is_deliberate = false;  // It is its author's way to find the tenant's rows.
};

enum class Match { equality, null_safe_equality, element_of_second, containment };

bool is_containment(std::string_view symbol);

using ScanSet = std::set<std::size_t>;

struct JoinSide {
  ScanSet scans;
  bool is_optional = false;
};

struct Ties {
  std::vector<Tie> to_tenant;
  std::vector<Link> links;
  std::vector<ScanColumn> null_columns;
  std::vector<ScanColumn> matched_columns;
  Sources joined_by;  // Matched with another row's, as they are or within an expression.

  static Ties of_match(const Operand& first, Match match, const Operand& second);
  // By any other operator, as in `salary >= band.lowest`.
  static Ties of_comparison(const Operand& first, const Operand& second);
  // As in is_member_of(org_id), and not in is_overdue(due_on).
  static Ties of_tenant_function(const std::vector<ColumnLineage>& arguments);
  // `scans` has its own conditions already, and learns which of its rows have a bearing.
  static Ties of_lookup(const Lookup& lookup, Scans& scans);
  // A row is tied only if every way in which the condition can hold ties it.
  static Ties of_alternatives(const std::vector<Ties>& each);

  // Both hold.
  Ties& add(const Ties& more);

  // These record them for the scans whose rows the condition can remove, and return whether the tenant decides which.
  bool apply(Scans& scans, const ScanSet& removable) const;
  bool apply_to_join(Scans& scans, const JoinSide& left, const JoinSide& right) const;
};

}  // namespace policy
