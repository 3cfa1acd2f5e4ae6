#pragma once

#include <string>
#include <vector>

#include "tests/support/program.h"

namespace test {

// The real program, serving a catalog to a client that has initialized.
class Client : public Program {
 public:
  // The catalog's file goes in `folder`.
  Client(const std::filesystem::path& folder, const std::string& url, const std::string& catalog_yaml,
         Options options = {});
  Client(const Database& db, const std::string& catalog_yaml, const Options& options = {})
      : Client(db.folder(), db.url(), catalog_yaml, options) {}

  // "ok", or the error's code: of this statement, or of whichever call is answered next.
  std::string outcome(const std::string& sql) { return select(sql).value("error", "ok"); }
  std::string next_outcome() { return tool_result(receive()).value("error", "ok"); }

  void cancel(int id) const;
  bool comes_to_log(const std::string& text);
  long peak_memory_mib() const { return status_value("VmHWM") / 1024; }
  // Those that have reached stderr, once there are `count`.
  std::vector<Json> audit_events(std::size_t count);
};

}  // namespace test
