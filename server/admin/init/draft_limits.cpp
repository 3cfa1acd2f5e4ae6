#include "server/admin/init/draft_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/admin/relations/connection.h"

namespace admin {
namespace {

// With its partitions. pg_relation_size and pg_partition_tree would wait for a lock.
constexpr const char* select_largest = R"(
WITH RECURSIVE tree(root, part) AS (
  SELECT id, id FROM unnest($1::oid[]) id
  UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = part)
SELECT coalesce(max(rows), 0)::bigint AS rows, coalesce(max(pages), 0)::bigint AS pages FROM (
  SELECT sum(greatest(reltuples::bigint, pg_stat_get_live_tuples(oid))) AS rows, sum(greatest(relpages, 0)) AS pages
  FROM tree JOIN pg_class ON oid = part AND relkind <> 'p' GROUP BY root) sizes)";

// Most clients give up after a minute.
constexpr double longest_timeout_ms = 50'000;
constexpr double highest_cost = 50'000'000;

// To one digit, so that a draft stays the same while its tables grow a little.
double rounded_up(double value) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(value, 1.0))));
  return std::ceil(value / unit) * unit;
}

}  // namespace

std::string limits_for_size(database::Connection& connection, const Relations& relations) {
  std::vector<Id> ids;
  ids.reserve(relations.by_id.size());
  for (const auto& [id, relation] : relations.by_id) ids.push_back(id);
  const database::Row largest =
      database::Transaction(connection, patient).query(select_largest, {database::array_of(ids)}).at(0);
  const auto rows = static_cast<double>(largest.number("rows"));
  const auto pages = static_cast<double>(largest.number("pages"));
  // Room for reading it all and sorting it, twice over.
  const double cost = std::min(rounded_up(0.4 * rows + 2 * pages), highest_cost);
  const double timeout_ms = std::min(rounded_up(rows / 1000 + pages / 50), longest_timeout_ms);

  const policy::Limits defaults;
  std::string lines;
  if (cost > defaults.max_cost) lines += fmt::format("  max_cost: {:.0f}\n", cost);
  if (timeout_ms > static_cast<double>(defaults.query_timeout.count()))
    lines += fmt::format("  query_timeout_ms: {:.0f}\n", timeout_ms);
  return lines.empty()
             ? ""
             : "  # Raised, so that a statement can sum up the largest table. Lower them to spare the database.\n" +
                   lines;
}

}  // namespace admin
