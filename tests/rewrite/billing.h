#pragma once

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test {

// An application's tables, with CANARY in all that the catalog keeps back. Every tenth user is deleted.
inline const std::string billing_script = R"sql(
  CREATE TYPE public.clearance AS ENUM ('CANARY high', 'CANARY low');
  CREATE TYPE public.plan AS ENUM ('free', 'paid');
  CREATE TABLE public.users (id int PRIMARY KEY, name text, secret text, email text UNIQUE, phone text, plan public.plan,
                             prefs json, level public.clearance, joined date, deleted_at date);
  CREATE TABLE public.invoices (id int PRIMARY KEY, user_id int, billed_to text, cents int, note text);
  INSERT INTO public.users
  SELECT i, CASE WHEN i % 10 = 0 THEN 'CANARY gone' ELSE 'User ' || i END, 'CANARY', 'CANARY' || i || '@example.org',
         'CANARY ' || (100 + i % 100), 'paid', '{"n": 1}', 'CANARY low', date '2020-01-01' + i,
         CASE WHEN i % 10 = 0 THEN date '2026-01-01' END
  FROM generate_series(1, 20000) i;
  INSERT INTO public.invoices SELECT i, i, 'CANARY' || i || '@example.org', i, 'CANARY' FROM generate_series(1, 100) i;
  CREATE INDEX ON public.users (joined);
  ANALYZE public.users, public.invoices;
  GRANT USAGE ON SCHEMA public TO agent_ro;
  GRANT SELECT ON public.users, public.invoices TO agent_ro;)sql";

// The `where` is costly, so that PostgreSQL would sooner run a caller's conditions.
inline const std::string billing_catalog = R"yaml(version: 1
views:
  - name: users
    key: [id]
    where: |
      coalesce(deleted_at + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1,
               '3000-01-01') > '2999-01-01' -- not deleted
    show: [id, name, email, phone, plan, prefs, joined]
    mask: {email: hash, phone: "right(phone, 2)::int"}
  - name: invoices
    key: [id]
    hide: [note]
    mask: {billed_to: hash}
    joins: [{columns: [user_id], references: public.users}]
  - name: report.large
    key: [id]
    sql: SELECT id, cents, cents / 2.0 AS half FROM invoices WHERE cents > 90;
)yaml";

using Answers = std::vector<std::pair<std::string, std::string>>;

inline std::string with_views(const std::string& views) { return "version: 1\nviews:\n" + views + '\n'; }

// Each row's values, as in "1 a; 2 b"; else the error's code and message.
inline std::string lines_of(const Json& result) {
  if (!result.contains("rows")) return result.value("error", "") + ": " + result.value("message", "");
  std::string text;
  for (const Json& row : result["rows"]) {
    const char* separator = text.empty() ? "" : "; ";
    for (const Json& column : result["columns"]) {
      const Json& cell = row.at(column["name"].get<std::string>());
      text.append(std::exchange(separator, " ")).append(cell.is_string() ? cell.get<std::string>() : cell.dump());
    }
  }
  return text;
}

}  // namespace test
