#include <fmt/core.h>

#include <iostream>

#include "base/text.h"
#include "embedded/sql_audit_events_sql.h"
#include "server/audit/table.h"
#include "server/cli/audit/reports.h"
#include "server/cli/audit/trail.h"
#include "server/cli/catalogs.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

// In one pass, since a name may contain what another stands in for.
std::string ddl_for(const policy::Name& table) {
  const std::vector<std::pair<std::string_view, std::string>> names{
      {"public.audit_events", quote_name(table)},
      {"public", policy::quote_identifier(table.schema)},
      {"time_of_audit_events", policy::quote_identifier("time_of_" + table.name)}};
  std::string sql;
  for (std::string_view rest = embedded::sql_audit_events_sql; !rest.empty();) {
    const auto found = std::ranges::find_if(names, [&](const auto& name) { return rest.starts_with(name.first); });
    sql += found == names.end() ? rest.substr(0, 1) : std::string_view(found->second);
    rest.remove_prefix(found == names.end() ? 1 : found->first.size());
  }
  return sql;
}

// printable()'s escapes are also JSON's. A raw tab or carriage return can only lie between tokens.
void print_json_line(std::string_view json) {
  if (std::ranges::all_of(json, [](char c) { return c >= ' ' && c <= '~'; })) {
    std::cout << json << '\n';
    return;
  }
  std::string line(json);
  std::erase_if(line, [](char c) { return c == '\t' || c == '\r'; });
  std::cout << printable(line) << '\n';
}

// Columns are aligned a page at a time, so that memory stays flat.
class EventTable {
 public:
  void add(const StoredEvent& event) {
    const auto text = [](std::string_view value) { return base::abbreviate(value, 40); };
    if (page_.empty()) page_.push_back({"time", "actor", "tenant", "tool", "decision", "error", "rows", "ms", "sql"});
    page_.push_back(
        {text(event.time), text(event.actor), text(event.tenant), text(event.is_call() ? event.tool : event.kind),
         text(event.decision), text(event.error), event.row_count ? fmt::format("{}", *event.row_count) : "",
         event.duration_ms ? fmt::format("{:.1f}", *event.duration_ms) : "", base::abbreviate(event.sql, 100)});
    if (page_.size() > page_size) print_page();
  }

  void print_page() {
    if (!page_.empty()) print_table(std::cout, std::exchange(page_, {}));
  }

 private:
  static constexpr std::size_t page_size = 1000;

  std::vector<std::vector<std::string>> page_;
};

void print_events(const Options& options) {
  EventTable table;
  std::size_t count = 0;
  read_audit_trail(options, [&](const StoredEvent& event) {
    options.json ? print_json_line(event.json) : table.add(event);
    return ++count != options.audit.limit && std::cout.good();
  });
  if (options.json) return;
  table.print_page();
  std::cout << '(' << count << (count == 1 ? " event)\n" : " events)\n");
}

}  // namespace

ExitStatus audit(const Options& options) {
  if (options.audit.ddl) {
    std::cout << ddl_for(audit::qualified_table(load_configuration(options).settings.audit.table));
  } else if (!options.audit.as_query.empty()) {
    print_as_query(options);
  } else if (options.audit.top) {
    print_top_statements(options);
  } else {
    print_events(options);
  }
  return fine;
}

}  // namespace cli
