// Where a relation's values and rows come from. Secrecy follows it: the server, `check` and `init` all ask here.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "policy/lineage/other_settings.h"
#include "policy/lineage/scans.h"
#include "policy/lineage/stored_schema.h"

namespace policy {

// What a table says of a column, which holds as well for a view's column that passes it on unchanged.
struct Storage {
  bool is_stored = false;             // Reading it computes nothing, and so cannot fail.
  bool is_key = false;                // In the primary key, or a foreign key that is no text.
  bool has_unbound_children = false;  // The table's keys do not bind those that inherit from it.
  bool is_in_index = false;
  bool is_partition_key = false;
  bool has_joint_statistics = false;    // They hold its common values together with those of other columns.
  bool has_statistics_by_part = false;  // Each partition or child has its own, and those are not periods of time.
};

struct ColumnLineage {
  std::string name;
  int number = 0;
  // The other columns whose values it may show, whole or in part: of views at each depth, of tables, and of row types.
  // A count, or a test for NULL, shows none.
  Sources sources;
  // The tables' columns that it passes on, at most with a cast: one for each arm of a UNION that does.
  std::vector<ScanColumn> origins;
  bool is_only_its_origins = false;
  bool is_cast = false;
  bool is_the_tenant = false;
  bool is_looked_up = false;  // Then it is only what a function finds for the tenant in a table.
  bool orders_rows = false;   // A GROUP BY, DISTINCT or UNION compares it, or a window gives it.
  Storage storage;

  // Takes in that of a further arm of a UNION.
  ColumnLineage& add_arm(const ColumnLineage& arm);
  // After a cast that may make different values equal.
  void forget_uniqueness();
  // Those whose order a sort by it would tell. A key's is no secret.
  Sources sources_of_order() const;
};

// A table's column that stores another relation's rows, by its type, or what a function looked up there.
struct Copy {
  RelationColumn holder;
  Name original;
  bool is_under_policies = false;  // The original is, and they filter the role's rows.

  auto operator<=>(const Copy&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0
};

// Tables whose policies bind the role, each with the text of any that is not every role's.
using PoliciesOfRole = std::set<std::pair<Name, std::string>>;

// Of all that a relation reads, the relation itself included.
struct RowLineage {
  std::set<Name> relations;
  std::set<Name> tables;                      // Those of them that store rows.
  std::set<std::pair<Name, Name>> relatives;  // A table, with another that shares rows with it by inheritance.
  std::set<RelationColumn> not_inherited;     // Such a relative, with a column of the table that it lacks.
  std::set<RelationColumn> columns_read;      // By views, for any purpose.
  std::set<Copy> copies;
  std::map<Name, std::vector<StoredIndex>> indexes;
  std::map<Name, std::vector<StoredIndex>> inner_indexes;  // Also those that only a condition or a function reads.
  std::map<Name, std::vector<StoredIndex>> indexes_in_functions;  // No plan shows those.
  bool has_wider_child = false;  // Of a table. The child's indexes may be on columns of its own.

  bool is_filtered = false;  // A view leaves rows out.
  bool has_join = false;     // Also by IN or EXISTS.
  bool merges_rows = false;  // It groups them, so that a plan tells how many lie behind one.
  // A condition that PostgreSQL moves into it could learn more than its rows show.
  bool yields_to_conditions = false;
  bool depends_on_order = false;  // A value can depend on which of two tied rows comes first.
  bool sorts_rows = false;
  bool filters_after_order = false;       // It leaves rows out after a step of either kind.
  bool filter_depends_on_caller = false;  // It reads a setting, or the role's name.
  bool has_unknown_source = false;        // A function or a system catalog gives rows.
  bool is_untraceable = false;       // It may show anything: it runs SQL from a text, reads statistics, or is too deep.
  bool is_repeatable = true;         // Read twice in one statement, it gives the same rows.
  bool can_quote_values = false;     // A view or a policy has a call or a cast whose error may quote a column.
  bool has_fallible_column = false;  // It divides by a column, or parses one.
  bool can_fail_on_hidden_row = false;  // It does so before its rows are filtered.

  bool is_distributed = false;  // Citus keeps a table's rows on other servers.
  bool has_row_security = false;
  bool has_policies_in_force = false;
  PoliciesOfRole policies_of_role;
  bool policy_reads_setting = false;        // One that binds the role.
  bool reads_policies_as_an_owner = false;  // Through a view that is not security_invoker.
  // Those that bind the role: through a partition or a parent that has none, or a SECURITY DEFINER function.
  bool goes_around_policies = false;
  std::set<Name> stricter_relatives;     // Their policies may hide rows that those of the table itself admit.
  bool has_policy_that_filters = false;  // It binds the role, and tests a column or a setting.
  bool policy_compares_columns = false;  // Of one row, with each other.

  // Adds each as its table's ancestors and descendants have it.
  Sources with_relatives(Sources columns) const;
  // The planner may scan a whole index for any of its columns.
  bool may_use(const Name& table, const StoredIndex& index) const;
};

struct Lineage : RowLineage {
  Oid id = 0;
  Name name;
  std::vector<ColumnLineage> columns;
  Scans scans;
  std::vector<Switch> switches;
  bool changes_settings = false;  // It, or any function behind it, sets a custom one. That can outlast the call.
  bool steers_planner = false;    // Such a function sets one of its switches.
  bool reads_role = false;        // It, or a policy or function behind it, asks for the role's name or memberships.

  const ColumnLineage* column(std::string_view wanted) const;
  // The column itself and its sources, each also as its table's ancestors and descendants have it.
  Sources descent_of(const ColumnLineage& column) const;
};

Lineage trace_lineage(const StoredSchema& schema, Oid relation);

struct TenantReaders {
  std::vector<Name> functions;          // They read the tenant's setting, at any depth.
  std::vector<Name> lookups;            // Those of them that read a table too.
  std::map<std::string, bool> columns;  // As Scans::compared_with_tenant, of all policies and views.
  std::set<Name> tables;                // It does so with their `id`.
  std::set<Name> views_of_the_tenant;   // They give it as a column.
  std::set<Name> tied_tables;           // As tables_of_tenants finds them, in all views.
  std::vector<Switch> switches;         // Of them all, since any may lie behind a function that a rule calls.
};

// `names` are those of tenants' columns.
TenantReaders tenant_readers_in(const StoredSchema& schema, const std::set<std::string>& names);

// The tables of which a view or an entry's `sql` shows only the tenant's own rows, or whose values it shows under one
// of these names.
std::set<Name> tables_of_tenants(const Scans& scans, const std::vector<ColumnLineage>& columns,
                                 const std::set<std::string>& names);

}  // namespace policy
