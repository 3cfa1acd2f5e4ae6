#pragma once

#include <string>

#include "server/admin/init/listing.h"

namespace admin {

class DbtManifest;

// Gemini CLI cuts a tool's result at 40,000 characters.
constexpr std::size_t drafted_response_bytes = 32768;

struct Draft {
  std::string yaml;        // A commented catalog.
  Names hidden;            // The likely secrets, each as relation.column.
  Names with_deleted;      // The relations that likely keep deleted rows.
  Names unguarded;         // The tables whose row-level security does not bind the role that drafted it.
  Names metrics_left_out;  // Of dbt's, each with the reason.
};

// `dbt` may be null. Throws std::runtime_error when a schema is missing or there is nothing to list.
Draft draft_catalog(database::Connection& connection, const Selection& selection, const DbtManifest* dbt = nullptr,
                    const Progress& progress = {});

}  // namespace admin
