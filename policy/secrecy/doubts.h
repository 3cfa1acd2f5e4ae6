// The parts of protection_of, and what they share.
#pragma once

#include "policy/schema/facts.h"
#include "policy/secrecy/protection.h"
#include "policy/secrecy/tenancy.h"

namespace policy {

// One entry, as it is judged.
struct Listed {
  const View& view;
  const ViewFacts& facts;
  const Surroundings& around;

  // Of its own relation, or of each that its `sql` names.
  std::vector<const Lineage*> row_sources() const;
  // Of those that its `sql` or `where` names.
  std::vector<const Lineage*> named_by_filter() const;
  // Of a RangeVar there; null for a CTE, or a relation that is missing.
  const Lineage* lineage_at(const Node& mention) const;
  // The catalog must have a tenant.
  TenantFilter tenant_filter() const;
  // Those that it shows whatever the tenant.
  std::vector<const Scan*> scans_open_to_all() const;
  // Whether the caller gets this column as its relation has it.
  bool shows_raw(const std::string& name) const;
};

// Above an outer join, such a condition tells which rows had a match that is not shown.
bool may_admit_null(const Node& condition);
// Whether each row that this condition ties by this column is one tenant's alone. Only the plainest forms say so.
bool leaves_no_row_shared(const Node& tie, const ScanColumn& column);
std::vector<const Scan*> scans_of_sql_open_to_all(const Listed& listed);

void add_tenant_doubts(const Listed& listed, std::vector<Doubt>& doubts);
void add_ways_around_rules(const Listed& listed, std::vector<Doubt>& doubts);
void add_order_given_away(const Listed& listed, std::vector<Doubt>& doubts);
void add_rows_given_away(const Listed& listed, std::vector<Doubt>& doubts);
void add_revealing_indexes(const Listed& listed, Protection& protection);

}  // namespace policy
