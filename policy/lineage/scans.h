// Where a relation reads tables' rows, and which conditions tie those rows to the tenant or to each other.
#pragma once

#include <map>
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
  // The tables that its foreign keys, or its relatives', lead to at any depth.
  std::set<Name> referenced;
  std::set<std::string> columns_of_referenced;
  bool refers_to_tenant_policy = false;
};

// Whose rows a scan gives.
enum class Reach {
  all,
  referenced,  // Those that the tenant's rows point at, which can be everyone's.
  shared,      // The tenant's, which other tenants may have too: by an alternative, or a lookup of their key.
  own,
};

// One mention of a table. A view that names it twice has two.
struct Scan {
  Name table;
  std::shared_ptr<const SignsOfTenants> signs;  // Null where tenants are no concern.
  bool is_shown = true;                         // False within a condition, where its rows are only tested.
  Reach reach = Reach::all;                     // By a policy or a condition, and not by what it is joined to.
  std::set<std::string> tied_by;                // The columns that those confine to the tenant's values.
  bool is_optional = false;                     // An outer join may add NULLs in its place.
  std::set<std::string> null_columns;           // Those that a condition requires to be NULL.
  std::set<std::string> order_columns;          // Those, but for ids, that a join or a grouping may sort by.

  bool is_isolated() const { return reach != Reach::all; }
};

struct ScanColumn {
  std::size_t scan = 0;
  std::string name;
  bool is_unique = false;
  bool is_id = false;        // By its name, as a uuid, or as a foreign key that is no text.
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
  std::vector<Link> links_if_matched;  // Of outer joins. They hold if a condition removes the rows without a match.
  std::map<std::string, bool> compared_with_tenant;  // The names of such columns, each with whether it equals it.

  // Returns the number by which the other's scans have moved.
  std::size_t append(const Scans& other);

  void may_order_by(const std::vector<ScanColumn>& columns);

  // Those whose rows count whatever the tenant, be they shown or tested.
  //
  // A join passes isolation on only by a unique column, or by the tenant's column that ties it. Two tables that merely
  // share a product have nothing to do with each other's tenants.
  std::vector<const Scan*> open_to_all(const std::set<std::string>& tenant_columns) const;
};

}  // namespace policy
