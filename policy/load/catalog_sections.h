// What the readers of the catalog's sections share.
#pragma once

#include <filesystem>
#include <string>

#include "policy/catalog/catalog.h"
#include "base/yaml.h"

namespace policy {

Views read_views(const Yaml& list);

// `catalog` must have its views, limits, tenant and allowances already.
std::vector<NamedQuery> read_queries(const Yaml& list, const Catalog& catalog);

// As the last, and its queries too.
std::vector<Action> read_actions(const Yaml& list, const Catalog& catalog);
ActionSettings read_action_connection(const Yaml& section);

HttpSettings read_http(const Yaml& section);
RegistrySettings read_registry(const Yaml& section);
ModelSettings read_model(const Yaml& section);

// Letters, digits and underscores, and any of `also`, with a letter or underscore first.
bool is_word(std::string_view text, std::string_view also = {});

// A name spelled as in SQL.
Name read_name(const Yaml& value);

// The same, with its schema.
Name read_qualified(const Yaml& value);

// The name of an environment variable. Anything else is refused unseen, as it may be the secret itself.
std::string read_variable(const Yaml& value, std::string fallback = {});

}  // namespace policy
