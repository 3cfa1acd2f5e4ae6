#include "server/admin/init/draft_allow.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "base/word_list.h"
#include "server/admin/init/yaml_text.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

// Only what computes a value from its arguments.
struct KnownExtension {
  std::string_view name;
  std::string_view functions;
  std::string_view types;
  std::string_view operators;
};

constexpr std::array<KnownExtension, 7> known_extensions{{
    {"fuzzystrmatch", "difference levenshtein metaphone soundex", "", ""},
    {"hstore", "akeys avals exist hstore_to_jsonb", "hstore", ""},
    {"ltree", "nlevel subpath", "lquery ltree", ""},
    {"pg_trgm", "similarity word_similarity", "", "% <% <->"},
    {"postgis",
     "st_area st_asgeojson st_astext st_centroid st_contains st_distance st_dwithin st_intersects st_length "
     "st_makepoint st_setsrid st_within st_x st_y",
     "geography geometry", "&& <->"},
    {"unaccent", "unaccent", "", ""},
    {"vector", "cosine_distance inner_product l2_distance vector_dims", "vector", "<#> <-> <=>"},
}};

}  // namespace

std::string allow_section(database::Connection& connection) {
  Names installed;
  Names functions;
  Names types;
  Names operators;
  for (const database::Row& row :
       database::Transaction(connection, patient)
           .query("SELECT extname, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace ORDER BY 1")) {
    const std::string name = row.text("extname");
    const auto known = std::ranges::find(known_extensions, name, &KnownExtension::name);
    if (known == known_extensions.end()) continue;
    installed.push_back(name);
    const std::string schema = policy::quote_identifier(row.text("nspname")) + '.';
    const auto add = [&](Names& list, std::string_view words) {
      for (const std::string_view word : base::WordList(words)) base::add_once(list, schema + std::string(word));
    };
    add(functions, known->functions);
    add(types, known->types);
    add(operators, known->operators);
  }
  if (installed.empty()) return "";
  std::string yaml = fmt::format("\n# To let queries use {}:\n# allow:\n", base::join(installed));
  for (const auto& [key, list] : {std::pair{"functions", &functions}, {"types", &types}, {"operators", &operators}}) {
    if (!list->empty()) yaml += fmt::format("#   {}: {}\n", key, yaml_list(*list));
  }
  return yaml;
}

}  // namespace admin
