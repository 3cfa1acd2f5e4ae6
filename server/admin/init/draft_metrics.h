#pragma once

#include "server/admin/init/draft.h"
#include "server/admin/init/entry.h"

namespace admin {

// Appends the manifest's metrics over these entries, and notes those that it leaves out.
void add_dbt_metrics(const DbtManifest& manifest, const std::vector<Entry>& entries, Draft& draft);

}  // namespace admin
