#pragma once

#include "policy/catalog/catalog.h"
#include "server/admin/dbt/manifest.h"

namespace admin {

struct DbtMetrics {
  std::vector<policy::Metric> imported;
  std::vector<std::string> left_out;  // Each a name, and why.
};

// The manifest's simple and ratio metrics, as far as they mean the same over `catalog`'s views, to which they point.
DbtMetrics import_dbt_metrics(const DbtManifest& manifest, policy::Catalog catalog);

}  // namespace admin
