// A join that no foreign key backs, such as one that `init` inferred, is tried on a sample of rows.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"

namespace admin {
namespace {

// Empty unless the role can read them all.
std::vector<const Column*> joined_columns(const Relation& relation, const Names& names) {
  std::vector<const Column*> columns;
  for (const std::string& name : names) {
    columns.push_back(relation.column(name));
    if (columns.back() == nullptr || !columns.back()->readable) return {};
  }
  return columns;
}

// Whether the one is the other, or a foreign key leads from it to the other.
bool is_backed(const Relations& relations, const TableColumn& here, const TableColumn& there) {
  if (here.table.empty()) return false;
  return here == there || std::ranges::any_of(relations.by_id.at(here.table).foreign_keys, [&](const ForeignKey& key) {
           const auto index = static_cast<std::size_t>(std::ranges::find(key.columns, here.name) - key.columns.begin());
           return index < key.columns.size() && there == TableColumn{key.target, key.target_columns[index]};
         });
}

// Columns that are missing or do not compare have a finding already.
bool needs_sampling(const Inspection& inspection, const policy::Join& join) {
  const Relation* from = inspection.relations.find(*join.from);
  const Relation* to = inspection.relations.find(*join.to);
  const ViewReader& reader = inspection.reader;
  if (from == nullptr || to == nullptr || !reader.select_of(*join.from).checked ||
      !reader.select_of(*join.to).checked) {
    return false;
  }
  const std::vector<const Column*> here = joined_columns(*from, join.columns);
  const std::vector<const Column*> there = joined_columns(*to, join.to_columns);
  if (here.empty() || !std::ranges::equal(here, there, {}, &Column::category, &Column::category)) return false;
  return !std::ranges::equal(here, there, [&](const Column* a, const Column* b) {
    return is_backed(inspection.relations, a->origin, b->origin);
  });
}

// Gives a row if more than a tenth of the sample matches nothing. Without a constraint, a few orphans are usual.
std::string select_many_orphans(const policy::Join& join) {
  constexpr int sample_rows = 1000;
  Names columns;
  Names equalities;
  for (std::size_t i = 0; i < join.columns.size(); ++i) {
    columns.push_back(policy::quote_identifier(join.columns[i]));
    equalities.push_back(fmt::format("parent.{} OPERATOR(pg_catalog.=) sample.{}",
                                     policy::quote_identifier(join.to_columns[i]), columns.back()));
  }
  return fmt::format(
      "WITH sample AS MATERIALIZED (SELECT {0} FROM {1} WHERE ({0}) IS NOT NULL LIMIT {2}) "
      "SELECT FROM sample WHERE NOT EXISTS (SELECT FROM {3} parent WHERE {4}) "
      "OFFSET (SELECT pg_catalog.count(*) OPERATOR(pg_catalog./) 10 FROM sample) LIMIT 1",
      base::join(columns), join.from->name, sample_rows, join.to->name, base::join(equalities, " AND "));
}

}  // namespace

void check_joins(Inspection& inspection) {
  if (!can_sample_rows(inspection)) return;
  std::vector<ViewProbe> probes;
  std::vector<const policy::Join*> joins;  // Of each probe.
  for (const policy::View& view : inspection.catalog.views) {
    for (const policy::Join& join : view.joins) {
      if (!needs_sampling(inspection, join)) continue;
      probes.push_back({&view, select_many_orphans(join)});
      joins.push_back(&join);
    }
  }
  const std::vector<database::ProbeResult> results =
      inspection.reader.run("Trying joins", probes, inspection.tenant, inspection.catalog.limits.query_timeout);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const std::string& view = joins[i]->from->name;
    const std::string start = fmt::format("{}: no foreign key backs the join {}, and", view, joins[i]->condition());
    if (const std::optional<database::SqlFailure>& failure = results[i].failure) {
      inspection.findings.warning(
          "JOIN_UNPROVEN", view,
          fmt::format("{} trying it on the rows failed (SQLSTATE {}).", start, failure->sqlstate));
    } else if (results[i].has_rows) {
      inspection.findings.warning(
          "JOIN_UNMATCHED", view,
          start + " more than a tenth of a sample of rows match nothing by it. Remove the join if it is wrong.");
    }
  }
}

}  // namespace admin
