// What the readers of the catalog's sections share.
#pragma once

#include <filesystem>
#include <string>

#include "base/yaml.h"
#include "policy/catalog/catalog.h"

namespace policy {

// Adds them to `catalog`, which must have its tenant and allowances already.
void read_views(const base::Yaml& list, Catalog& catalog);

// `catalog` must have its views, limits, tenant and allowances already.
std::vector<NamedQuery> read_queries(const base::Yaml& list, const Catalog& catalog);

// As the last, and its queries too.
std::vector<Action> read_actions(const base::Yaml& list, const Catalog& catalog);
ActionSettings read_action_connection(const base::Yaml& section);

// Adds the file's metrics to `catalog`, which must have its views, limits and allowances already.
void read_metrics(const base::Yaml& file, Catalog& catalog);

// Letters, digits and underscores, and any of `also`, with a letter or underscore first.
bool is_word(std::string_view text, std::string_view also = {});

// A name spelled as in SQL.
Name read_name(const base::Yaml& value);

// The same, with its schema.
Name read_qualified(const base::Yaml& value);

// The name of an environment variable. Anything else is refused unseen, as it may be the secret itself.
std::string read_variable(const base::Yaml& value, std::string fallback = {});

}  // namespace policy
