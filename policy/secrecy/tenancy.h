// Which columns and tables say whose a row is, and how an entry's own SQL keeps to the tenant.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/catalog.h"
#include "policy/parse/parse_tree.h"

namespace policy {

struct TenantFacts {
  // Those that the catalog suggests, and each that a policy or a view in the database compares with the tenant.
  std::set<std::string> columns;
  std::set<Name> tables;        // Those that a foreign key on such a column points at, which list the tenants.
  std::vector<Name> functions;  // Those that read the tenant's setting.
};

// Reads conditions that an administrator wrote. Like the database's own, one ties a row to the tenant only if every way
// in which it can hold does so.
class TenantFilter {
 public:
  // `is_isolated` says whether a RangeVar is a relation that keeps to the tenant by itself.
  TenantFilter(std::string setting, std::vector<Name> functions, std::function<bool(const Node&)> is_isolated = {})
      : setting_(std::move(setting)), functions_(std::move(functions)), is_isolated_(std::move(is_isolated)) {}

  // The names of the columns by which it does.
  std::set<std::string> columns_tied_by(const Node& condition) const;
  // Those of them that it compares with the tenant itself, and not with what a subquery finds.
  std::set<std::string> columns_compared_by(const Node& condition) const;
  bool names_tenant(const Node& expression) const;

 private:
  std::set<std::string> columns_of(const Node& condition, bool through_subqueries) const;
  std::set<std::string> columns_of_alternatives(const Node& alternatives, bool through_subqueries) const;
  std::set<std::string> columns_of_subquery(const Node& link) const;

  std::string setting_;
  std::vector<Name> functions_;
  std::function<bool(const Node&)> is_isolated_;
};

// The setting's own name, tenant_id, and each column that a `where` compares with the tenant; but not id.
std::set<std::string> tenant_columns_of(const Catalog& catalog, const std::vector<Name>& tenant_functions = {});

}  // namespace policy
