// The custom settings beside the tenant's that a condition reads. Any of them may stand in for the tenant, as in
// coalesce(current_setting('app.act_as', true), <the tenant>), or lift the condition. So they must be unset.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "policy/lineage/node_tree.h"
#include "policy/lineage/stored_schema.h"

namespace policy {

// Rows of other tenants are admitted if a custom setting has this text: for "true", any that is not off, and for an
// empty one, any at all.
struct Switch {
  std::string setting;
  std::string text;

  auto operator<=>(const Switch&) const = default;  // NOLINT(modernize-use-nullptr): it means the implied 0

  bool is_on_by(const std::string& value) const;
  // Any value but the plain opposite may, by another use of the same setting.
  bool may_be_on_by(const std::string& value) const;
};

std::set<std::string> texts_in(const StoredNode& tree);

// Each of `texts`, and each constant in these functions, that could be the name of such a setting.
std::set<std::string> other_settings_in(const StoredSchema& schema, const std::set<Oid>& functions,
                                        std::set<std::string> texts);

}  // namespace policy
