// Where a relation reads tables' rows, and which conditions tie those rows to the tenant or to each other.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/names.h"

namespace policy {

// What may show that a table's rows belong to tenants.
struct SignsOfTenants {
  std::set<std::string> columns;
  bool has_policies = false;
  bool has_tenant_policy = false;  // In force or not.
  // Of the tables that its foreign keys lead to, at any depth.
  std::set<std::string> columns_of_referenced;
  bool refers_to_tenant_policy = false;
};

// One mention of a table. A view that names it twice has two.
struct Scan {
  Name table;
  std::shared_ptr<const SignsOfTenants> signs;  // Null where tenants are no concern.
  bool is_shown = true;                         // False within a condition, where its rows are only tested.
  bool is_isolated = false;                     // A policy or a condition keeps it to the tenant's rows.
  std::set<std::string> tied_by;                // The columns by which it does.
  // Other tenants may have the same row: the condition has alternatives, or looks the row up by its key.
  bool may_be_shared = false;
  bool is_optional = false;            // An outer join may add NULLs in its place.
  std::set<std::string> null_columns;  // Those that a condition requires to be NULL.
};

struct ScanColumn {
  std::size_t scan = 0;
  std::string name;
  bool is_unique = false;
  bool can_restrict = true;  // False above a step that mixes rows which differ in it.
};

// A row of one scan counts only if its column equals one of those others.
struct Link {
  ScanColumn restricted;
  std::vector<ScanColumn> others;  // Several for a UNION.
};

struct Scans {
  std::vector<Scan> all;
  std::vector<Link> links;
  std::set<std::string> compared_with_tenant;  // The names of such columns.

  // Returns the number by which the other's scans have moved.
  std::size_t append(const Scans& other);

  // Those that are shown and give their rows whatever the tenant, if the scans of `pinned` and `shared` are isolated
  // too.
  //
  // A join passes isolation on only by a unique column, or by the tenant's column that ties it. Two tables that merely
  // share a product have nothing to do with each other's tenants.
  std::vector<const Scan*> open_to_all(const std::set<std::string>& tenant_columns,
                                       const std::vector<ScanColumn>& pinned = {},
                                       const std::vector<ScanColumn>& shared = {}) const;
};

}  // namespace policy
