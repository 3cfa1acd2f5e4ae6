#pragma once

#include "tests/admin/site.h"

namespace test {

using Names = std::vector<std::string>;

// What `init` prints, as the superuser.
inline std::string draft_of(const Site& site, Names options = {"--schema", "public", "--tables"}) {
  options.insert(options.begin(), "init");
  const Finished drafted = site.run_as("postgres", options);
  if (drafted.status != 0) throw std::runtime_error(drafted.log);
  return drafted.output;
}

inline const policy::View& view_in(const policy::Catalog& catalog, std::string_view name) {
  return catalog.views.require(policy::parse_name(name).value());
}

inline Names joins_in(const policy::Catalog& catalog, const std::string& name) {
  Names conditions;
  for (const policy::Join& join : view_in(catalog, name).joins) conditions.push_back(join.condition());
  return conditions;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace test
