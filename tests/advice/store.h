// A small database in which every mistake that is warned of changes the answer, and ways to ask about it.
#pragma once

#include <initializer_list>
#include <string>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::store {

// Each kind of parent has rows with no children and rows with several, and each nullable column has NULLs throughout.
inline const std::string tables = R"(
  CREATE TABLE buyers (
    id int PRIMARY KEY, email text NOT NULL UNIQUE, handle text NOT NULL UNIQUE, city text NOT NULL, company text,
    referrer_id int REFERENCES buyers, credit int NOT NULL);
  CREATE TABLE coupons (coupon_id int PRIMARY KEY, percent int NOT NULL, label varchar(20) NOT NULL);
  CREATE TABLE sales (
    id int PRIMARY KEY, buyer_id int NOT NULL REFERENCES buyers, buyer_handle text NOT NULL, coupon_id int,
    state text NOT NULL, items smallint NOT NULL, cents int NOT NULL, bytes bigint NOT NULL, kg numeric NOT NULL,
    currency text NOT NULL, placed_at timestamp NOT NULL, paid_at timestamptz NOT NULL, due_on date NOT NULL);
  CREATE TABLE parcels (id int PRIMARY KEY, sale_id int NOT NULL REFERENCES sales, carrier text NOT NULL, grams int NOT NULL);
  CREATE TABLE rates (currency text PRIMARY KEY, worth numeric NOT NULL);
  INSERT INTO buyers
  SELECT n, 'b' || n || '@example.org', 'h' || n, (ARRAY['São Paulo', 'Zürich', 'New York', 'Kraków', 'Oslo'])[1 + n % 5],
         CASE WHEN n % 3 > 0 THEN 'Firm ' || n % 4 END, CASE WHEN n % 3 = 1 THEN 1 + n % 7 END, 100 * (1 + n % 4)
  FROM generate_series(1, 45) n;
  INSERT INTO coupons SELECT n, 7 * n, 'Offer ' || n FROM generate_series(1, 8) n;
  INSERT INTO sales
  SELECT n, 1 + n % 31, 'h' || 1 + n % 31, CASE WHEN n % 4 > 0 THEN 1 + n % 5 END, (ARRAY['open', 'paid', 'void'])[1 + n % 3],
         2 + n % 7, 101 + n * 37 % 53 * 17, 1009 + n * 13, 0.25 + n % 11, (ARRAY['EUR', 'USD'])[1 + n / 7 % 2], at, at,
         date '2026-03-01' + n % 10
  FROM generate_series(1, 200) n, LATERAL (SELECT timestamp '2026-03-01 00:30' + n * interval '71 min') t(at);
  INSERT INTO parcels
  SELECT row_number() OVER (), s, (ARRAY['DHL', 'UPS', 'GLS'])[1 + (s + n / 2) % 3], 11 + s * n % 89
  FROM generate_series(1, 140) s, generate_series(1, 1 + s % 4) n;
  INSERT INTO rates VALUES ('EUR', 1), ('USD', 0.9);
  CREATE VIEW buyers_view AS SELECT id, referrer_id, credit FROM buyers;
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro; ANALYZE;)";

// `sales` is put among the keys of that view.
inline std::string catalog(const std::string& sales = "") {
  return R"(
version: 1
views:
  - {name: buyers, key: [id], unique: [[email], [handle]], joins: [{columns: [referrer_id], references: buyers}]}
  - {name: coupons, key: [coupon_id]}
  - {name: parcels, key: [id], joins: [{columns: [sale_id], references: sales}]}
  - {name: rates, key: [currency]}
  - {name: buyers_view, key: [id]}
  - name: sales
    key: [id]
    joins:
      - {columns: [buyer_id], references: buyers}
      - {columns: [coupon_id], references: coupons}
    )" + sales +
         '\n';
}

inline const std::string with_units = "columns: {cents: {unit_column: currency}}";

// Checks that each statement gets exactly these codes.
inline void expect(Server& server, const std::string& codes, std::initializer_list<std::string> statements) {
  for (const std::string& sql : statements) {
    CAPTURE(sql);
    CHECK(server.warnings(sql) == codes);
  }
}

inline std::string message_of(Server& server, const std::string& sql) {
  const Json result = server.select(sql);
  return result.contains("warnings") ? result["warnings"][0]["message"].get<std::string>() : result.dump();
}

}  // namespace test::store
