// Where a relation reads tables' rows, and which conditions tie those rows to the tenant or to each other.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/names.h"

namespace policy {

struct RelationColumn {
  Name relation;
  std::string column;

  auto operator<=>(const RelationColumn&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

using Sources = std::set<RelationColumn>;

// How surely a column says which organisation a row belongs to.
enum class Claim { none, by_its_name, certain };

// The names of the columns that say whose a row is.
struct TenantColumns {
  std::set<std::string> all;
  std::set<std::string> direct;  // They hold the tenant itself. The rest only lead to it, as order_id does.
  std::string own_name;          // The setting's, or the claim's.
  bool are_of_a_person = false;  // Who may be meant to see other people's rows.
  bool may_be_more = false;      // These are only what one query compares.

  // By its name, in any spelling.
  bool may_hold_tenant(const std::string& name) const;
  Claim strongest_claim(const std::set<std::string>& names) const;
};

// What may show that a table's rows belong to tenants.
struct SignsOfTenants {
  std::set<std::string> columns;
  bool points_at_any_table = false;
  // Each id that does so, with the column that names its table. A uuid needs none.
  std::map<std::string, std::string> type_columns;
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

// How far a condition shows whose a row is.
enum class Proof {
  unless_null,  // An alternative admits the rows where the column is NULL.
  presumed,     // It asks a function or a subquery about the tenant, which may find what other tenants' rows have too.
  certain,
};

// One mention of a table. A view that names it twice has two.
struct Scan {
  Name table;
  std::shared_ptr<const SignsOfTenants> signs;  // Null where tenants are no concern.
  bool is_shown = true;                         // False within a condition, where its rows are only tested.
  Reach reach = Reach::all;                     // By a policy or a condition, and not by what it is joined to.
  Proof proof = Proof::unless_null;             // The best for that.
  std::set<std::string> tied_by;                // The columns that those confine to the tenant's values.
  std::set<std::string> equal_to_tenant;        // Those of them that are equated with the tenant itself.
  std::set<std::string> tested_for_tenant;      // Those, and any of which they so confine what is computed.
  bool is_optional = false;                     // An outer join may add NULLs in its place.
  std::set<std::string> null_columns;           // Those that a condition requires to be NULL.
  std::set<std::string> matched_columns;        // Those that a condition matches with anything.

  bool is_isolated() const { return reach != Reach::all; }
  // Whichever the tenant's columns are.
  bool is_isolated_for_certain() const;
  void take_as_own() { std::tie(reach, proof) = std::pair(Reach::own, Proof::certain); }
  // Whether the column is an id of any table, and no condition says of which.
  bool lacks_type_of(const std::string& column) const;
  // Whether it is isolated, and the table has nothing that should have been compared with the tenant instead.
  bool is_surely_isolated(const TenantColumns& tenant) const;
  // Whether it is isolated only by equating other columns than tenant_id with the tenant.
  bool rests_on_other_column() const;
};

struct ScanColumn {
  std::size_t scan = 0;
  std::string name;
  bool is_unique = false;
  bool is_identity = false;  // It is declared to be unique, and is the table's own id, as a unique user_id is not.
  bool is_generated = false;
  bool is_id = false;             // By its name, as a uuid, or as a foreign key that is no text.
  bool is_key = false;            // An id whose order is no secret: not a mere text, such as national_id.
  bool is_document = false;       // Of json or jsonb.
  bool has_own_equality = false;  // By its collation, or as char(n), which ignores trailing spaces.
  bool can_restrict = true;       // False above a step that mixes rows which differ in it.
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
  Sources sorted_by;  // What a join, a grouping or a window may put rows in the order of.

  RelationColumn named(const ScanColumn& origin) const { return {all.at(origin.scan).table, origin.name}; }
  // Returns the number by which the other's scans have moved.
  std::size_t append(const Scans& other);
  // What is stored was read for whoever stored it.
  void forget_ties();
};

// Whose rows each scan gives, by its own ties and by what it is joined to.
//
// A join passes isolation on only by a unique column, or by the tenant's column that ties it. Two tables that merely
// share a product have nothing to do with each other's tenants.
class Reaches {
 public:
  // Both must outlive this.
  Reaches(const Scans& scans, const TenantColumns& tenant);

  // Whether its rows count whatever the tenant, be they shown or tested.
  bool is_open(std::size_t scan) const { return reach_[scan] == Reach::all; }
  bool is_own(std::size_t scan) const { return reach_[scan] == Reach::own; }
  bool is_tie(const ScanColumn& column) const { return ties_.contains({column.scan, column.name}); }
  Reach through(const Link& link) const;

 private:
  Reach through(const ScanColumn& restricted, const ScanColumn& other) const;

  const Scans& scans_;
  const TenantColumns& tenant_;
  std::vector<Reach> reach_;
  std::set<std::pair<std::size_t, std::string>> ties_;
};

}  // namespace policy
