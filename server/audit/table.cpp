#include "server/audit/table.h"

#include <fmt/core.h>

#include "base/placeholder.h"
#include "server/database/connection/failure.h"
#include "server/database/connection/transaction.h"

namespace audit {
namespace {

using namespace std::chrono_literals;
using database::Clock;
using database::Connection;

constexpr auto longest_wait = 5s;
constexpr auto longest_search = 10min;
constexpr std::size_t page_size = 1000;

// jsonb cannot hold NUL, and a caller must not be able to make the insert fail. U+2400 is the symbol for it.
std::string without_nul(std::string json) {
  constexpr std::string_view nul = "\\u0000";
  for (std::size_t at = 0; (at = json.find('\\', at)) != std::string::npos; at += 2) {
    if (json.compare(at, nul.size(), nul) == 0) json.replace(at, nul.size(), "\\u2400");
  }
  return json;
}

std::optional<std::string> null_if_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

policy::Name qualified_table(policy::Name table) {
  if (table.schema.empty()) table.schema = "public";
  return table;
}

Table::Table(const policy::Name& table, const std::string& url_env, const base::Environment& environment,
             std::size_t pool_size)
    : name_(policy::quote_name(qualified_table(table))),
      url_env_(url_env),
      url_(environment[url_env]),
      pool_({.url = url_, .variable = url_env, .environment = environment}, pool_size) {}

void Table::insert(std::string event_json) {
  const database::Parameters event{without_nul(std::move(event_json))};
  use(longest_wait, "add to it; apply the SQL that `audit --ddl` prints",
      [&](Connection& connection) { connection.query("INSERT INTO " + name_ + " (event) VALUES ($1)", event); });
}

void Table::read(const Selection& selection, const std::function<bool(const std::string&)>& visit) {
  const std::string next_page = fmt::format(R"(
    SELECT id, event FROM {}
    WHERE ($1::bigint IS NULL OR id > $1)
      AND ($2::text IS NULL OR (event ->> 'time') COLLATE "C" >= $2)
      AND ($3::text IS NULL OR (event ->> 'time') COLLATE "C" < $3)
      AND ($4::jsonb = '{{}}' OR event @> $4)
    ORDER BY id LIMIT {})",
                                            name_, page_size);
  database::Parameters parameters{std::nullopt, null_if_empty(selection.since), null_if_empty(selection.until),
                                  selection.containing};
  while (true) {
    std::vector<database::Row> page;
    use(longest_search, "read it. The server's own role can only insert: name another role's variable with --url-env",
        [&](Connection& connection) {
          page = database::Transaction(connection, {longest_search}).query(next_page, parameters);
        });
    for (const database::Row& row : page) {
      if (!visit(row.text("event"))) return;
    }
    if (page.size() < page_size) return;
    parameters[0] = std::to_string(page.back().number("id"));
  }
}

void Table::use(Clock::duration time_limit, const char* if_denied, const std::function<void(Connection&)>& work) {
  const auto problem = [&](const std::string& cause) { return std::runtime_error(name_ + ": " + cause); };
  // libpq would fall back on its defaults, and so reach some other database.
  if (url_.find_first_not_of(" \t\r\n") == std::string::npos) throw problem(url_env_ + " is not set, or is empty");
  if (base::is_placeholder(url_)) throw problem(base::unfilled(url_env_));
  try {
    pool_.use({Clock::now() + longest_wait, time_limit}, [&](Connection& connection) {
      try {
        work(connection);
      } catch (const database::SqlFailure& failure) {
        if (failure.lost_connection()) throw;  // For the pool, which tries another connection.
        if (failure.sqlstate == "42501") throw problem(fmt::format("the role in {} may not {}", url_env_, if_denied));
        if (failure.sqlstate == "42P01") throw problem("there is no such table; `audit --ddl` prints the SQL for it");
        throw problem(failure.what());
      }
    });
  } catch (const base::Error& error) {
    const bool is_slow = error.code == base::Code::timeout || error.code == base::Code::busy;
    throw problem(
        fmt::format("the database in {} {}", url_env_, is_slow ? "did not answer in time" : "cannot be reached"));
  }
}

}  // namespace audit
