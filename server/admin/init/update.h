#pragma once

#include <string>

#include "server/admin/init/listing.h"

namespace admin {

class DbtManifest;

// `text`, from which the catalog was loaded, with comments on what has changed in the database and is not yet said in
// one. `further` names more to look at than the catalog's own schemas. `dbt` may be null.
std::string updated_catalog(database::Connection& connection, const policy::Catalog& catalog, const std::string& text,
                            const Selection& further, const DbtManifest* dbt = nullptr, const Progress& progress = {});

}  // namespace admin
