// The parts of protection_of, and what they share.
#pragma once

#include "policy/resolve/resolution.h"
#include "policy/secrecy/kept_back.h"
#include "policy/secrecy/protection.h"
#include "policy/secrecy/tenancy.h"

namespace policy {

// What an entry's relation or `sql` gives, before any column is hidden or masked.
struct Given {
  Scans scans;                         // Under its `sql`, `where` and masks. Those of its own relation come first.
  std::vector<ColumnLineage> columns;  // Each of a relation is among its own sources.
};

// One entry, as it is judged.
struct Listed {
  const View& view;
  const ViewFacts& facts;
  const Surroundings& around;
  mutable std::optional<Given> known;
  mutable KeptBack kept_back{view, around};

  // Of its own relation, or of each that its `sql` names.
  std::vector<const Lineage*> row_sources() const;
  // Of those that its `sql` or `where` names.
  std::vector<const Lineage*> named_by_filter() const;
  // Those, and that of its own relation.
  std::vector<const Lineage*> lineages() const;
  // Of a RangeVar there; null for a CTE, or a relation that is missing.
  const Lineage* lineage_at(const Node& mention) const;
  // Of Rules::statement. Its rules must fit the database.
  Resolution resolved_rules() const;
  TenantFilter tenant_filter() const;
  const Given& given() const;
  const Scans& scans() const { return given().scans; }
  // Those whose rows it shows or tests whatever the tenant.
  std::vector<Scan> scans_open_to_all() const;
  // Then its order tells nothing.
  bool holds_only_the_tenant(const RelationColumn& column) const;
  // Of a listed table. A view may show or test it all the same, but an index's order does so unasked.
  bool is_not_granted(const RelationColumn& column) const;
  // Whether the caller gets this column as its relation has it.
  bool shows_raw(const std::string& name) const;
};

// What the entry's own hidden and masked columns come from, unless it shows that as it is.
Sources secrets_of(const Listed& listed);

// As Protection has them, of an entry that needs a barrier.
bool filters_after_scan(const Listed& listed);
bool hidden_row_can_break_a_tie(const Listed& listed);

void add_tenant_doubts(const Listed& listed, std::vector<Doubt>& doubts);
void add_ways_around_rules(const Listed& listed, std::vector<Doubt>& doubts);
void add_order_given_away(const Listed& listed, std::vector<Doubt>& doubts);
void add_rows_given_away(const Listed& listed, std::vector<Doubt>& doubts);
void add_revealing_indexes(const Listed& listed, Protection& protection);

}  // namespace policy
