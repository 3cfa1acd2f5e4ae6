// A small database with something hidden in each way that there is.
#pragma once

#include "tests/support/server.h"

namespace library {

constexpr const char* tables = R"(
  CREATE TYPE binding AS ENUM ('hardback', 'paperback');
  CREATE TYPE tier AS ENUM ('platinum', 'bronze');
  CREATE TABLE book_loan (id int PRIMARY KEY, book_id int NOT NULL, member_id int, state text, due timestamp(3));
  CREATE TABLE book (id int PRIMARY KEY, barcode varchar(13) NOT NULL, binding binding, "SequelOf" int, año int);
  CREATE TABLE member (id int PRIMARY KEY, postal_code text, tier tier, passphrase text, salary int, banned_at date);
  CREATE TABLE category (id int, название text);
  CREATE TABLE vault (id int);
  CREATE INDEX ON member (tier);
  COMMENT ON TABLE book_loan IS 'Who borrowed what.';
  COMMENT ON TABLE vault IS 'Bullion.';
  COMMENT ON COLUMN book.barcode IS 'The ISBN.';
  COMMENT ON COLUMN member.passphrase IS 'Whispered.';
  COMMENT ON COLUMN member.salary IS 'Earnings.';
  INSERT INTO book SELECT i, i FROM generate_series(1, 1234) i;
  INSERT INTO member SELECT generate_series(1, 4321);
  INSERT INTO book_loan SELECT i, i % 1234, i % 4321 FROM generate_series(1, 5000) i;
  ANALYZE book, member, book_loan;
  GRANT SELECT ON book, book_loan, category TO agent_ro;
  GRANT SELECT (id, postal_code, tier, passphrase, banned_at) ON member TO agent_ro)";

constexpr const char* catalog = R"(
version: 1
views:
  - name: book_loan
    key: [id]
    columns: {state: {values: [OVERDUE, RETURNED]}}
    joins: [{columns: [book_id], references: book}, {columns: [member_id], references: member}]
  - name: book
    description: What is on the shelves.
    key: [id]
    unique: [[barcode]]
    columns: {barcode: {description: On the back cover.}}
    joins: [{columns: [SequelOf], references: book}]
  - name: member
    key: [id]
    where: banned_at IS NULL
    hide: [passphrase, banned_at]
    mask: {tier: hash}
  - name: category
  - name: vault
)";

inline test::Json call_with_scopes(test::Server& server, const std::vector<std::string>& scopes,
                                   const test::Json& arguments) {
  service::Call call{server.caller()};
  call.caller.scopes = scopes;
  return test::Json::parse(server.service().call("list_views", arguments, call).json());
}

}  // namespace library
