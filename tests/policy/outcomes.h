#pragma once

#include <initializer_list>
#include <string>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test {

// Checks that each statement ends in `outcome`: "ok", or an error's code.
inline void expect(Server& server, const std::string& outcome, std::initializer_list<std::string> statements) {
  for (const std::string& sql : statements) {
    const Json result = server.select(sql);
    INFO(sql << "\n" << result.dump().substr(0, 400));
    CHECK(result.value("error", "ok") == outcome);
  }
}

// A catalog with a tenant, these views, and `more` at its top level.
inline std::string catalog_of(std::initializer_list<std::string> views, const std::string& more = "") {
  std::string yaml = "version: 1\ntenant: {setting: app.tenant_id}\n" + more + "\nviews:\n";
  for (const std::string& view : views) yaml += "  - name: '" + view + "'\n";
  return yaml;
}

}  // namespace test
