// A relation and all that lies behind it, as the system catalogs hold them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/names.h"
#include "policy/lineage/builtin_ids.h"

namespace policy {

struct StoredColumn {
  std::string name;  // Empty if it was dropped.
  Oid type = 0;
  std::string declared_type;
  bool is_readable = false;
  bool is_not_null = false;
  bool has_own_collation = false;
  bool is_generated = false;
  bool is_virtual = false;
  bool references_a_table = false;
  bool is_foreign_key = false;  // It does, and is an integer or a uuid.
  bool is_partition_key = false;
  bool has_joint_statistics = false;
  std::string generation;  // A node tree.
};

struct StoredIndex {
  std::string name;
  bool is_primary = false;
  bool is_unique = false;
  bool is_partial = false;
  bool is_on_key = false;         // It begins with a primary or a foreign key that is no text.
  std::vector<std::string> keys;  // An expression has no name.
  std::vector<std::string> descending_keys;
  bool includes_more = false;
  // It is no B-tree, and has a type that the server compares. All its entries shape the order in which it gives some.
  bool has_accidental_order = false;
};

// One for SELECT.
struct StoredPolicy {
  bool is_permissive = true;
  bool is_for_all_roles = true;
  bool applies_to_role = true;
  std::string condition;  // A node tree.
};

// A number for each policy that applies to the role, which is the same for its copy on another table.
struct PolicyDigests {
  std::set<std::int64_t> permissive;
  std::set<std::int64_t> restrictive;
  bool admits_all = false;  // A permissive one is USING (true).
};

struct StoredRelation {
  Name name;
  char kind = 'r';
  bool is_invoker = false;
  bool is_barrier = false;
  bool has_row_security = false;
  bool is_distributed = false;
  bool has_joint_statistics = false;  // Known of a partition too, whose columns are not read.
  bool binds_role = false;            // Its row-level security does, when the role reads it with its own rights.
  std::vector<StoredColumn> columns;  // By their numbers.
  std::string definition;             // A view's node tree.
  std::vector<StoredIndex> indexes;
  std::vector<std::vector<std::string>> declared_keys;  // By its entry in the catalog.
  std::vector<StoredPolicy> policies;
  std::vector<std::string> conditions_for_writes;  // Of the other policies, and of WITH CHECK.
  PolicyDigests policy_digests;                    // Known of a partition too, whose policies are not read.
  std::vector<Oid> parents;
  std::vector<Oid> referenced;  // By its foreign keys.
};

// One that is not compiled code.
struct StoredFunction {
  Name name;
  bool is_security_definer = false;
  bool has_standard_body = false;  // Then that is a node tree, and else the text that its author wrote.
  std::string body;
  bool has_custom_setting = false;  // In a SET clause.
  bool has_planner_switch = false;  // Likewise.
};

struct StoredSchema {
  std::map<Oid, StoredRelation> relations;
  std::map<Oid, StoredFunction> functions;
  std::map<Oid, std::string> compiled_functions;     // Of extensions.
  std::map<Oid, std::string> operators;              // Those that are not built in.
  std::map<Oid, Oid> inner_types;                    // An array's element, a range's bound, or a domain's base.
  std::map<Oid, Oid> row_types;                      // Each with the relation that gives its fields.
  std::multimap<std::string, std::string> defaults;  // Node trees, by the names of their columns.
  std::string tenant_setting;                        // Empty if there is no tenant.
  bool may_have_tenants = false;
};

}  // namespace policy
