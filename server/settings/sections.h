#pragma once

#include "policy/load/catalog_file.h"
#include "server/settings/settings.h"

namespace settings {

// From the top level of the first catalog file. Throws base::FileError.
Settings read_settings(const base::Yaml& file, const policy::FilePlace& place);

}  // namespace settings
