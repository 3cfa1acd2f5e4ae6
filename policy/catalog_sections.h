// What the readers of the catalog's sections share.
#pragma once

#include <filesystem>
#include <string>

#include "policy/catalog.h"
#include "policy/yaml.h"

namespace policy {

Views read_views(const Yaml& list);

// A name spelled as in SQL.
Name read_name(const Yaml& value);

// The name of an environment variable. Anything else is refused unseen, as it may be the secret itself.
std::string read_variable(const Yaml& value, std::string fallback = {});

}  // namespace policy
