// What users' functions read. A body is mostly text, and may be in any language, so it is searched for names.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "policy/lineage/node_tree.h"
#include "policy/lineage/stored_schema.h"

namespace policy {

class FunctionBodies {
 public:
  explicit FunctionBodies(const StoredSchema& schema);

  // Whether this node itself gives the tenant, or the name of its setting.
  bool reads_tenant(const StoredNode& node) const;
  // Or the role's name.
  bool reads_setting(const StoredNode& node) const;
  bool reads_tenant(Oid function) const { return tenant_readers_.contains(function); }
  std::vector<Name> tenant_readers() const;
  bool reads_tenant_as_json() const;

  // Also a view or a policy that calls set_config itself.
  bool any_changes_settings() const;
  bool any_reads_role() const;
  // Such as enable_seqscan.
  bool any_steers_planner() const;
  bool any_has(const std::string& constant) const;
  const std::set<Oid>& setting_readers() const { return setting_readers_; }

  // Of a function whose body is text.
  bool mentions(Oid function, const std::string& name) const;
  bool has_escaped_name(Oid function) const;  // As in U&"p\0061ssword", which no search finds.
  bool mentions_any(Oid function, bool (*is_wanted)(std::string_view word)) const;
  // Whether it may take a row whole: by a star, or by the relation's name or alias without a column.
  bool takes_whole_rows(Oid function, const StoredRelation& relation) const;
  // The column that its WHERE equates with the tenant, if it is one SELECT on this relation alone.
  std::optional<std::string> column_kept_to_tenant(Oid function, const StoredRelation& relation) const;

 private:
  void add_callers(std::set<Oid>& functions, const std::function<bool(Oid, const Name&)>& text_calls) const;

  const StoredSchema& schema_;
  std::map<Oid, std::string> texts_;  // In lower case.
  std::set<Oid> setting_readers_;
  std::set<Oid> tenant_readers_;
};

}  // namespace policy
